import numpy as np
import pandas as pd
import pytest
import sympy
from numpy.testing import assert_allclose
from scipy import sparse

from separatrix.kernels import RBF, FeatureMap, Linear, Polynomial, algebra
from separatrix.kernels.expansion import boundary_equation

x1, x2, z1, z2 = sympy.symbols("x1 x2 z1 z2")


@pytest.mark.parametrize(
    ("text", "image"),
    [
        ("x1, x1*x2", [2, 6]),
        ("(x1, x1·x2)", [2, 6]),
        ("[x1², √2·x1×x2]", [4, 6 * 2**0.5]),
        ("(x1 + 1)*(x2 − 1)", [6]),
        ("-x1^2, x2**3, x1^-1, x1^(-2), x1^0", [-4, 27, 0.5, 0.25, 1]),
        ("x2 - x1 - 1, 12/x1/x2, 1/2*x2, 1.5e1, .5", [0, 2, 1.5, 15, 0.5]),
        ("abs(x1 - x2), ln(exp(x1)), sin(x1)^2 + cos(x1)^2, tanh(0)", [1, 2, 1, 0]),
        (["#2", "x1"], [3, 2]),
    ],
)
def test_formulas_as_people_type_them(text, image):
    assert_allclose(FeatureMap(text).transform([[2, 3]]), [image], atol=1e-15)


def test_the_kernel_as_a_formula():
    assert FeatureMap("x1, x1*x2").formula() == x1 * z1 + x1 * x2 * z1 * z2
    assert sympy.expand(FeatureMap("x1^2, sqrt(2)*x1*x2, x2^2").formula() - (x1 * z1 + x2 * z2) ** 2) == 0
    assert str(FeatureMap("mass^2").formula()) == "x_mass**2*z_mass**2"


def test_a_formula_is_evaluated_as_written():
    assert FeatureMap("(x1 - 1700000000)^2").transform([[1_700_000_003]]) == 9


def test_names_win_over_positions_and_binding_twice_is_harmless():
    frame = pd.DataFrame({"x2": [2], "x1": [3], "bill length": [5], "exp": [0], "class": [7]})
    kernel = FeatureMap("x1, x2*`bill length`, exp(exp), class")
    bound = algebra.bound(algebra.bound(2 * kernel, list(frame)), list(frame)).kernel
    for images in (kernel.transform(frame), bound.transform(frame), bound.transform(frame.to_numpy())):
        assert images.tolist() == [[3, 10, 1, 7]]
    assert kernel(frame).tolist() == [[159]]


@pytest.mark.parametrize(
    ("text", "X", "message"),
    [
        ("x3", [[1, 2]], "x1 to x2"),
        ("mass", [[1, 2]], "no names"),
        ("mas", pd.DataFrame({"mass": [1]}), "the columns are 'mass'"),
        ("x2", pd.DataFrame({"x0": [1], "x1": [1]}), "not a column"),
        ("x1, 1/x2", [[1, 1], [1, 0]], "Feature 2 .* inf at x2 = 0"),
    ],
)
def test_data_that_do_not_fit_the_map(text, X, message):
    with pytest.raises(ValueError, match=message):
        FeatureMap(text).transform(X)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("__import__('os').getcwd()", "the functions are"),
        ("x1.real", "only numbers"),
        ("x1[0]", "only numbers"),
        ("lambda: 1", "only numbers"),
        ("x1 if x2 else 0", "between factors"),
        ("2x1", "between factors"),
        ("", "is expected"),
        ("x1,", "is expected"),
        ("(x1", "closing bracket"),
        ("x1^x2", "whole number"),
        ("x1^0.5", "sqrt"),
        ("9^9^9", "one whole number"),
        ("x1^21", "up to 20"),
        ("(x1^5)^5", "degree 25"),
        ("(((9^20)^20)^20)^20", "digits"),
        ("1e999999999", "digits"),
        ("(x1+x2+x3+x4+x5+x6+x7+x8)^12", "2,000 terms"),
        ("exp((x1+x2+x3+x4+x5+x6+x7+x8)^12)", "2,000 terms"),
        ("(" * 500 + "x1" + ")" * 500, "nest"),
        ("-" * 500 + "x1", "nest"),
        ("x1+" * 5000 + "x1", "characters"),
        (3, "as text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_formulas_outside_the_grammar_or_its_limits(text, message):
    with pytest.raises(ValueError, match=message):
        FeatureMap(text)


FINITE = [
    Linear(),
    Polynomial(3, 0.5, 2),
    Polynomial(2, coef0=0),
    Polynomial(0),
    Polynomial(2, 0, 0),
    0.3 * Polynomial(2) * Linear() + Linear(),
    FeatureMap("1/(x1^2 + 1), sqrt(3)*x2 - 1, sqrt(8)*x1 + sqrt(2), abs(x3)/sqrt(5)") * Polynomial(1),
]


@pytest.mark.parametrize("kernel", FINITE, ids=repr)
def test_the_explicit_map_and_the_boundary_reproduce_the_kernel(kernel):
    random = np.random.default_rng(1)
    X, x, coefficients = random.normal(size=(5, 3)), random.normal(size=3), random.normal(size=5)
    assert_allclose(kernel.feature_map(3)(X), kernel(X), atol=1e-12)
    boundary = boundary_equation(kernel, sparse.csr_array(X), coefficients, 0.25, ["a", "b c", "I"])
    value = boundary.lhs.subs(dict(zip(map(sympy.Symbol, ["a", "b c", "I"]), x, strict=True)))
    assert float(value) == pytest.approx(coefficients @ kernel(X, [x])[:, 0] + 0.25)


def test_kernels_with_no_map_to_write_out():
    with pytest.raises(ValueError, match=r"RBF.* no finite feature map"):
        boundary_equation(Linear() + RBF(), [[1]], [1], 0)
    with pytest.raises(ValueError, match="not positive semi-definite"):
        Polynomial(2, coef0=-1).feature_map(2)
    with pytest.raises(ValueError, match="limit is 2,000"):
        Polynomial(10).feature_map(100)
