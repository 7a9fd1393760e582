"""What an exported file takes and gives."""

from collections.abc import Sequence

from rich.filesize import decimal
from rich.text import Text

from separatrix._wording import listed
from separatrix.formats.onnx.signature import Port, Signature
from separatrix.views.terminal import grid, lines
from separatrix.views.text import printable

MAX_PORTS = 100
MAX_NAMES = 30


def signature_report(signature: Signature, path: str, size: int) -> Text:
    parts: list[Text | str] = [f"Wrote {printable(path)} ({decimal(size)}).", ""]
    parts += [_ports("Input", signature.inputs), "", _ports("Output", signature.outputs)]
    remarks = {"Classes, in order": signature.classes, "Not used by the model, so not inputs": signature.unused}
    said = [printable(f"{title}: {listed(items, MAX_NAMES)}.") for title, items in remarks.items() if items]
    return lines(*parts, *([""] if said else []), *said)


def _ports(title: str, ports: Sequence[Port]) -> Text:
    # Names are shown whole, since a caller has to type them.
    rows = [
        [printable(port.name), port.type, f"[{', '.join(map(str, port.shape))}]", printable(port.meaning)]
        for port in ports[:MAX_PORTS]
    ]
    table = grid([title, "Type", "Shape", "Holds"], rows, "<<<<")
    return table if len(ports) <= MAX_PORTS else lines(table, f"  and {len(ports) - MAX_PORTS:,} more")
