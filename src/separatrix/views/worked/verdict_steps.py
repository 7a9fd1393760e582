"""The argument on whether a formula is a kernel."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from separatrix._wording import counted, listing
from separatrix.exact.closure import NEGATIVE_TYPE_RULES, Step
from separatrix.exact.counter_example import CounterExample, Value
from separatrix.exact.domain import Domain
from separatrix.exact.kernel_formula import MAX_WIDTH, KernelFormula
from separatrix.exact.kernel_verdict import KernelVerdict
from separatrix.exact.space import Point
from separatrix.kernels.symbolic import Poly
from separatrix.views.worked.document import (
    Block,
    Document,
    Formula,
    Heading,
    Math,
    Name,
    Sentence,
    display,
    formula,
    joined,
    say,
    table,
)
from separatrix.views.worked.kernel_steps import feature_vector
from separatrix.views.worked.margin_proofs import MAX_WRITTEN_ROWS
from separatrix.views.worked.notation import SHOWN_DIGITS, as_typed, datum, indexed, number, polynomial, vector

_REASONS = {
    "constant": "is a kernel: it is a constant $c ≥ 0$, whose root is its one feature.",
    "dot": "is a kernel: it is the dot product itself, with $φ(x) = x$.",
    "features": "is a kernel: it is $φ(x)·φ(z)$ for $φ(x) = {features}$.",
    "one_feature": "is a kernel: it has the form $f(x)·f(z)$, because what is inside it has.",
    "cosine": "is a kernel: $cos(a − b) = cos(a)·cos(b) + sin(a)·sin(b)$, so its features are the cosine and the sine "
    "of ${f}$.",
    "min": "is a kernel, because ${f} ≥ 0$ here. For each $t ≥ 0$ take a feature that is 1 if $t ≤ {f}$, and 0 "
    "otherwise. The product of two points' features is 1 up to the minimum, so its integral over $t$ is the minimum.",
    "sum": "is a kernel: it is the sum of {parts}, and a sum of kernels joins their features.",
    "product": "is a kernel: it is a {product} of {parts}, and multiplying kernels pairs up their features.",
    "series": "is a kernel: it is a power series in {parts} with no negative coefficient, and sums, products and "
    "limits of kernels are kernels.",
    "exponential": "is a kernel: it is $exp(−ψ)$ for the $ψ$ of {parts}.",
    "reciprocal": "is a kernel: it is $1/ψ$ for the $ψ$ of {parts}, which is positive. So it is the integral of the "
    "kernels $exp(−t·ψ)$ over $t > 0$.",
    "gap": "is of negative type. With $a = {f}$, and $b$ the same of $z$, use $|a − b| = a + b − 2 min(a, b)$ or "
    "$max(a, b) = a + b − min(a, b)$. On finitely many points, adding a constant makes $a, b ≥ 0$. Then "
    "$min(a, b)$ is a kernel, with a feature for each $t ≥ 0$ that is 1 if $t ≤ a$. So is its exponential.",
    "schoenberg": "is of negative type: by Schoenberg's theorems, the root and the logarithm of a positive function of "
    "negative type, such as {parts}, are of negative type too.",
    "negative_type": "is of negative type. Terms $f(x) + f(z)$ and constants give $exp(−t·ψ)$ only a factor "
    "$g(x)·g(z)${rest}.",
}


def verdict_document(verdict: KernelVerdict) -> Document:
    blocks = [*_question(verdict), *_argument(verdict, "")]
    if verdict.restricted:
        blocks += _argument(verdict.restricted, " on a smaller domain")
    return Document("Is this a kernel?", (*blocks, Heading("Answer"), *_answer(verdict)))


def _question(verdict: KernelVerdict) -> Iterator[Block]:
    width = verdict.formula.width
    kind = "vectors" if width is None else "numbers" if width == 1 else f"vectors of {width} coordinates"
    yield Heading("The question")
    yield Sentence(
        (
            *say(f"Take $x$ and $z$ to be {'real ' * (verdict.region == Domain())}{kind}").parts,
            *_where(verdict, " with "),
            ", and",
        )
    )
    yield display(formula("k(x, z) = {}.", as_typed(verdict.formula.tree)))
    yield say(
        "It is a kernel if $k(x, z) = φ(x)·φ(z)$ for some features $φ$. That is so exactly if $k$ is symmetric, and "
        "$Σᵢ Σⱼ cᵢ cⱼ k(xᵢ, xⱼ) ≥ 0$ for any points $xᵢ$ and numbers $cᵢ$."
    )


def _where(verdict: KernelVerdict, lead: str) -> tuple[str | Formula, ...]:
    """The domain as inequalities, after ``lead``; nothing for the real numbers."""
    low, high, has_low, has_high = verdict.region
    points = "x, z" if verdict.formula.width == 1 else "xᵢ, zᵢ"
    if high is None:
        return () if low is None else (lead, formula(f"{points} {'≥' if has_low else '>'} {{}}", datum(low)))
    left = "" if low is None else formula(f"{{}} {'≤' if has_low else '<'} ", datum(low))
    return lead, formula(f"{{}}{points} {'≤' if has_high else '<'} {{}}", left, datum(high))


def _argument(verdict: KernelVerdict, suffix: str) -> Iterator[Block]:
    yield Heading(("A proof" if verdict.proof else "A counter-example" if verdict.points else "The search") + suffix)
    if suffix:
        yield Sentence((*_where(verdict, "Now let "), "."))
    if verdict.undefined:
        yield say(
            "The formula has no value at $x = {}$, $z = {}$. What follows is about sets of points where it has one.",
            *map(_point, verdict.undefined),
        )
    if verdict.proof:
        yield from _proof(verdict.proof, _names(verdict.formula))
    elif verdict.counter_example:
        yield from _counter_example(verdict.counter_example)
    elif verdict.disproof:
        yield say("No small set of points shows it, but {}", verdict.disproof[0].lower() + verdict.disproof[1:])
    else:
        yield say(
            "The closure rules (sums, products, power series and the like) did not build the formula from known "
            "kernels. Its matrix was symmetric, with no negative eigenvalue beyond rounding, on every set that was "
            "tried: {} in all, with {} each, at several scales.",
            counted(verdict.tried, "point"),
            counted(verdict.width, "coordinate"),
        )


def _names(read: KernelFormula) -> list[Math]:
    """Of the columns of its Poly."""
    is_bare = {"x", "z"} & set(read.tree.variables()) and read.width == 1
    indices = [""] if is_bare else map(str, range(1, MAX_WIDTH + 1))
    return ["x·z", "", "‖x‖", "‖z‖", *(Name(point + index) for index in indices for point in "xz")]


def _proof(proof: Step, names: Sequence[Math]) -> Iterator[Block]:
    steps = list(dict.fromkeys(proof.in_order()))
    numbers = {step: str(n) for n, step in enumerate(steps, start=1)}

    def cited(parts: Sequence[Step]) -> str:
        return ("step " if len(parts) == 1 else "steps ") + listing(numbers[part] for part in parts) if parts else ""

    def written(poly: Poly) -> Math:
        return polynomial(poly, names)

    if any(step.rule in NEGATIVE_TYPE_RULES for step in steps):
        yield say("A function $ψ(x, z)$ is of negative type if $exp(−t·ψ)$ is a kernel for every $t > 0$.")
    for step in steps:
        added = [part for part in step.parts if part.rule in NEGATIVE_TYPE_RULES]
        taken = [part for part in step.parts if part not in added]
        rest = [f"adds positive multiples of {cited(added)}"] * bool(added)
        rest += [f"subtracts the kernel of {cited(taken)}, which gives a power series"] * bool(taken)
        words = {"parts": cited(step.parts), "rest": f". The rest {' and '.join(rest)}" if rest else ""}
        template = _REASONS[step.rule].format(
            **words, product="product" if step.parts[1:] else "power", f="{}", features="{}"
        )
        value = feature_vector(step.features, names) if step.rule == "features" else None
        values = [value or written(step.features[0].poly) for _ in range(template.count("{}"))]
        subject = written(step.poly)
        if step.rule == "product" and len(step.poly.terms) == 1 and _is_exponential(step):
            subject = formula("{} = {}", subject, joined("·", (written(part.poly) for part in step.parts)))
        yield say(f"Step {numbers[step]}. ${{}}$ {template}" if steps[1:] else f"${{}}$ {template}", subject, *values)


def _is_exponential(step: Step) -> bool:
    """Whether the product comes from splitting an exponent, so that its factors are not in plain sight."""
    ((monomial, coefficient),) = step.poly.terms
    return coefficient == 1 and len(monomial) == 1 and monomial[0][0].function == "exp" and monomial[0][1] == 1


def _point(point: Point) -> Math:
    return datum(point[0]) if len(point) == 1 else vector(map(datum, point))


def _equals(value: Value) -> Math:
    return formula("= {}" if isinstance(value, Fraction) else "≈ {}", number(value))


def _counter_example(found: CounterExample) -> Iterator[Block]:
    points = list(map(_point, found.points))
    if found.coefficients is None or len(points) == 1:
        yield _failure(found)
        return
    labels = [indexed("x", i + 1) for i in range(len(points))]
    is_exact = all(isinstance(cell, Fraction) for row in found.gram for cell in row)
    rounding = "" if is_exact else f", with decimals rounded to {SHOWN_DIGITS} significant digits"
    written = len(points) if len(points) <= MAX_WRITTEN_ROWS else 0
    yield say(
        "Take these points and numbers." + f" The last columns are the matrix $k(xᵢ, xⱼ)${rounding}." * bool(written)
    )
    rows = zip(labels, points, found.coefficients, found.gram, strict=True)
    yield table(
        ["point", formula("cᵢ"), *map(formula, labels[:written])],
        ([formula(f"{label} = {{}}", point), number(c), *map(number, row[:written])] for label, point, c, row in rows),
    )
    yield display(formula("Σᵢ Σⱼ cᵢ cⱼ k(xᵢ, xⱼ) {} < 0", _equals(found.value)))
    check = "" if is_exact else " Interval arithmetic on the unrounded values confirms the sign."
    yield say(
        "For a kernel that sum is the squared length $‖Σᵢ cᵢ φ(xᵢ)‖²$, which is never negative. So this matrix is not "
        "positive semi-definite." + check
    )


def _failure(found: CounterExample) -> Sentence:
    points = list(map(_point, found.points))
    if found.coefficients is None:
        there, back = _equals(found.gram[0][1]), _equals(found.gram[1][0])
        return say(
            "It is not symmetric: $k({}, {}) {}$ but $k({}, {}) {}$, a difference of ${}$.",
            *(*points, there, *points[::-1], back, number(found.value)),
        )
    if len(points) == 1:
        return say(
            "At $x = {}$, $k(x, x) {}$, but a kernel's $k(x, x) = ‖φ(x)‖²$ is never negative.",
            points[0],
            _equals(found.gram[0][0]),
        )
    if len(points) > MAX_WRITTEN_ROWS:
        return say("On {} its matrix has a negative eigenvalue.", counted(len(points), "point"))
    return say(
        "On the points ${}$ with $c = {}$, $Σᵢ Σⱼ cᵢ cⱼ k(xᵢ, xⱼ) {}$, which is negative.",
        joined(", ", points),
        vector(map(number, found.coefficients)),
        _equals(found.value),
    )


def _scope(verdict: KernelVerdict) -> tuple[str | Formula, ...]:
    kind = "real numbers" if verdict.formula.width == 1 else "real vectors"
    if verdict.valid and verdict.undefined:
        return (f" on any set of {kind}", *_where(verdict, " with "), " on which it is defined")
    return _where(verdict, " for ") or (f" on all {kind}",)


def _answer(verdict: KernelVerdict) -> Iterator[Block]:
    subject = say("$k(x, z) = {}$", as_typed(verdict.formula.tree)).parts
    if verdict.valid is None:
        yield Sentence(("None found: neither a proof nor a counter-example for ", *subject, *_scope(verdict), "."))
        yield say("It passed every test that was tried. That is evidence that it is a kernel, but not a proof.")
    else:
        lead = "Yes: " if verdict.valid else "It depends on the domain: " if verdict.restricted else "No: "
        yield Sentence((lead, *subject, " is a kernel" if verdict.valid else " is not a kernel", *_scope(verdict), "."))
    if verdict.counter_example:
        yield _failure(verdict.counter_example)
    if verdict.restricted:
        yield Sentence(("It is a kernel", *_scope(verdict.restricted), ", by the closure rules."))
