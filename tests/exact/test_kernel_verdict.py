import random
from collections import Counter
from fractions import Fraction as F

import numpy as np
import pytest
import sympy

from separatrix import exact
from separatrix.exact.kernel_formula import read_formula

X, Z = sympy.symbols("x z")
CASES = 150


@pytest.mark.parametrize(
    ("formula", "domain"),
    [
        *(
            (text, None)
            for text in ["exp(x + z)", "cos(x - z)", "2^(x*z) exp(x)exp(z)", "exp(-|x - z|)", "sinh(x.z) + 3"]
        ),
        *((text, None) for text in ["exp(-||x - z||^2/2)", "1/(1 + ||x - z||^2)^2", "x.z/(||x|| ||z||)"]),
        *((text, "positive") for text in ["min(x, z)", "1/(x + z)", "min(x, z)/max(x, z)", "min(x1, z1) + x2*z2"]),
        ("1/(1 - x*z)", "(-1, 1)"),
    ],
)
def test_textbook_kernels_are_proven(formula, domain):
    assert exact.kernel(formula, domain=domain).valid is True


@pytest.mark.parametrize(
    "formula",
    ["max(x, z)", "x + z", "cos(x + z)", "tanh(x.z)", "(x.z - 1)^2", "-||x - z||^2", "exp(-|x - z|^3)", "x*z^2"],
)
def test_textbook_counter_examples_are_small_and_need_no_negative_number(formula):
    verdict = exact.kernel(formula)
    assert (verdict.valid, verdict.restricted) == (False, None)
    assert len(verdict.points) <= 3
    assert min(map(min, verdict.points)) >= 0
    assert max(map(abs, verdict.coefficients or [1])) <= 3


def test_the_domain_decides_for_min():
    verdict = exact.kernel("min(x, z)")
    assert (verdict.valid, verdict.points, verdict.value) == (False, ((-1,),), -1)
    assert (verdict.restricted.valid, verdict.restricted.domain) == (True, "[0, inf)")
    assert exact.kernel("min(x, z)", domain="[-1/8, 5]").valid is False


def test_a_true_kernel_beyond_the_rules_is_not_called_one():
    verdict = exact.kernel("min(x, z) - x*z", domain="[0, 1]")
    assert verdict.valid is None
    assert "None found" in str(verdict)


def test_a_flaw_too_faint_for_floating_point():
    assert exact.kernel("1 + x.z + (x.z)^2 - 1e-30 (x.z)^3 + (x.z)^4").valid is False


@pytest.mark.parametrize(
    "spelling", ["exp(2*x.z)", "k(x, y) = e^(2 x·y)", "exp{2<x, z>}", "exp(2 x^T x')", "exp(2x'z)", "exp(xᵀz)²"]
)
def test_spellings(spelling):
    assert read_formula(spelling).poly == read_formula("exp(x.z + x.z)").poly


def drawn_formula(choose, depth):
    if not depth:
        f = choose(["@", "@**2", "(1 - @)", "sin(@)", "abs(@)", "exp(-@)"])
        leaves = [
            "x*z",
            "{}*{}",
            "({} + {})",
            "min({}, {})",
            "max({}, {})",
            "abs({} - {})",
            "({} - {})**2",
            "cos({} - {})",
        ]
        return choose([*leaves, "2", "x"]).format(f.replace("@", "x"), f.replace("@", "z"))
    rules = ["({} + {})", "({})*({})", "({} - {})", "exp({})", "exp(-({}))", "1/(1 + {})", "sqrt({})", "log(1 + {})"]
    rule = choose([*rules, "sinh({})", "({})**2", "1/({})", "2**(-({}))"])
    return rule.format(*(drawn_formula(choose, choose(range(depth))) for _ in range(rule.count("{}"))))


def test_seeded_verdicts_against_eigenvalues():
    choose, points, seen = random.Random(0).choice, np.random.default_rng(0), Counter()
    for _ in range(CASES):
        text, (low, high) = drawn_formula(choose, choose([1, 2, 2])), choose([(-2, 2), (0, 3), (0, 1)])
        try:
            verdict = exact.kernel(text, domain=f"({low}, {high})")
        except ValueError as error:
            assert "no value" in str(error) or "divides by zero" in str(error), text  # noqa: PT017
            continue
        seen[verdict.valid] += 1
        function = sympy.sympify(text, {"min": sympy.Min, "max": sympy.Max})
        if verdict.valid:
            on_floats = eval(f"lambda x, z: {text}", vars(np) | {"min": np.minimum, "max": np.maximum})
            for x in points.uniform(low, high, (20, 5, 1)):
                with np.errstate(all="ignore"):
                    gram = on_floats(x, x.T) + np.zeros((5, 5))
                if np.isfinite(gram).all():
                    assert np.allclose(gram, gram.T), text
                    assert np.linalg.eigvalsh(gram)[0] >= -1e-7 * abs(gram).max(), text
        elif verdict.points and len(verdict.points) <= 4:
            at = [sympy.Rational(point[0]) for point in verdict.points]
            assert all(low < x < high for x in at)
            gram = sympy.Matrix([[function.subs({X: x, Z: z}).evalf(40) for z in at] for x in at])
            c = verdict.coefficients and sympy.Matrix(verdict.coefficients)
            value = (c.T * gram * c)[0] if c else gram[0, 1] - gram[1, 0]
            assert float(value) == pytest.approx(float(verdict.value), rel=1e-4), text
            assert value < 0 if c else value != 0
    assert min(seen[True], seen[False]) > CASES / 8


def test_an_exact_counter_example_by_hand():
    verdict = exact.kernel("max(x, z)")  # At 0 and 1 the matrix is [[0, 1], [1, 1]].
    assert (verdict.points, verdict.coefficients, verdict.value) == (((0,), (1,)), (1, -1), F(-1))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("exp(-gamma ||x - z||^2)", "Put a number in place of a parameter"),
        ("__import__('os')", "Cannot read the formula"),
        ("min(x)", "two values"),
        ("x + x1", "both a whole point and coordinates"),
        ("x*y*z", "two points"),
        ("||x*z||", "a length is taken of"),
        ("e^xz", "brackets round the whole exponent"),
        ("x, z", "one formula"),
        ("", "is expected"),
        ("sin(x - z)/(x - z)", "no value"),
        ("(x.z)^21", "20 at most"),
        ("((x*z)^9)^9", "degree"),
        ("x100*z100", "count from 1 to 99"),
        ("exp(" * 30 + "x" + ")" * 30, "20 deep"),
        ("x + " * 300 + "z", "1,000 characters"),
    ],
)
def test_bad_input(formula, message):
    with pytest.raises(ValueError, match=message):
        exact.kernel(formula)
