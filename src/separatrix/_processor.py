"""The instruction set that the loops are compiled for.

It is the part of this processor's that they gain from, so that one cache serves many models of processor.
"""

import functools
import os
import platform
from typing import NamedTuple

# The levels x86-64-v2 to v4, and the fused 16-bit products (VNNI).
_USEFUL_ON_X86 = {
    *["64bit", "cmov", "cx8", "fxsr", "mmx", "sse", "sse2"],
    *["crc32", "cx16", "popcnt", "sahf", "sse3", "sse4.1", "sse4.2", "ssse3"],
    *["avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"],
    *["avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512vl", "evex512"],
    *["avx512vnni", "avxvnni"],
}


class Processor(NamedTuple):
    model: str  # LLVM's name for it.
    features: dict[str, bool]
    is_fully_described: bool  # The features name every instruction, so the model only guides their order.

    def has(self, feature: str) -> bool:
        return self.features.get(feature, False)

    @property
    def instruction_set(self) -> str:
        """Code compiled for one processor runs on any other for which this is equal."""
        present = sorted(filter(self.has, self.features))
        return " ".join(present if self.is_fully_described else [self.model, str(sorted(self.features.items()))])

    @property
    def title(self) -> str:
        widest = next(filter(self.has, ("avx512f", "avx2", "avx", "sse2", "neon")), self.model)
        return widest.upper().replace("512F", "-512") + " with VNNI" * (self.has("avx512vnni") or self.has("avxvnni"))

    @property
    def register_bytes(self) -> int:
        return 64 if self.has("avx512f") else 32 if self.has("avx") else 16

    @property
    def register_count(self) -> int:
        return 32 if self.has("avx512f") or self.has("neon") else 16


def described(machine: str, model: str, features: dict[str, bool]) -> Processor:
    """From `platform.machine` and all that LLVM reports."""
    if machine.lower() in ("arm64", "aarch64"):  # All have NEON, though LLVM reports no features on Apple Silicon.
        return Processor("generic", {"neon": True}, True)
    if "sse2" not in features:
        return Processor(model, features, False)
    useful = _USEFUL_ON_X86 - ({"avxvnni"} if features.get("avx512vnni") else set())  # The wider one does its work.
    return Processor(model, {name: present and name in useful for name, present in features.items()}, True)


@functools.cache
def processor() -> Processor:
    """This one, or the one that Numba's environment variables describe."""
    from llvmlite import binding

    try:
        features = dict(binding.get_host_cpu_features())
    except RuntimeError:  # LLVM cannot tell on this system.
        features = {}
    model = os.environ.get("NUMBA_CPU_NAME") or binding.get_host_cpu_name()
    listed = os.environ.get("NUMBA_CPU_FEATURES", "" if model.lower() == "generic" else None)
    if listed is not None:
        given = {entry[1:]: entry[0] == "+" for entry in listed.split(",") if entry}
        if features.keys() - given.keys():
            return described(platform.machine(), model, {}) if not given else Processor(model, given, False)
        features = given
    elif os.environ.get("NUMBA_ENABLE_AVX") == "0":
        features = {name: present and not name.startswith("avx") for name, present in features.items()}
    return described(platform.machine(), model, features)
