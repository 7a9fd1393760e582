"""A document as a LaTeX file that needs only a basic TeX installation."""

import unicodedata

from separatrix.views.text import printable
from separatrix.views.worked.document import Block, Display, Document, Heading, Math, Sentence, Table
from separatrix.views.worked.plain import sentence_text
from separatrix.views.worked.tex_math import Dialect

CHARACTERS_PER_LINE = 82
MAX_UNBROKEN_ROWS = 10

_PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[margin=2.2cm]{geometry}
\usepackage{amsmath,array,longtable}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6em}
\renewcommand{\arraystretch}{1.7}
\setcounter{LTchunksize}{2000} % Columns line up after a single run.
\newcommand{\step}[1]{{\raggedright\leftskip=2em\hangindent=2em\lineskip=6pt\lineskiplimit=6pt
  $\displaystyle #1$\par\smallskip}}
\sloppy
"""
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "$": r"{\upshape\char36}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", '"': r"\texttt{\char34}", "`": r"\texttt{\char18}"}
    # After a line break in a table, a bare [ or * would be read as an option.
    | {"[": "{[}", "]": "{]}", "*": "{*}"}
)
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
_OGONEK = "\u0328"
_T1_LETTERS = {"ð": "dh", "Ð": "DH", "þ": "th", "Þ": "TH", "đ": "dj", "Đ": "DJ"}
_KNOWN_TO_PDFTEX = frozenset("ßæÆœŒøØłŁı¡¿£€°µ±×÷§©®²³¹½¼¾–—‘’“”…\u00a0")
_SYMBOLS = {"·": r"\cdot", "≥": r"\ge", "≤": r"\le", "−": "-", "λ": r"\lambda", "ς": r"\varsigma", "ο": "o"}
_SYMBOLS |= {letter: "\\" + unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεζηθικμνξπρστυφχψω"}
_SYMBOLS |= {letter: "\\" + unicodedata.name(letter).split()[-1].title() for letter in "ΓΔΘΞΠΣΦΨΩ"}


def to_latex(document: Document) -> str:
    body = "\n\n".join([rf"\section*{{{_escaped(document.title)}}}", *map(_block, document.blocks)])
    return f"{_PREAMBLE}{_declarations(body)}\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n"


def _block(block: Block) -> str:
    match block:
        case Heading():
            return rf"\subsection*{{{_escaped(block.text)}}}"
        case Sentence():
            return _sentence(block)
        case Display():
            return "\n".join(rf"\step{{{_math(line)}}}" for line in block.lines)
        case Table():
            header, *rows = (" & ".join(map(_sentence, row)) + r" \\" for row in (block.header, *block.rows))
            body = "\n".join([f"{{{_column_formats(block)}}}", rf"\hline {header} \hline", *rows, r"\hline"])
            if len(rows) > MAX_UNBROKEN_ROWS:
                return f"\\begin{{longtable}}{body}\n\\end{{longtable}}"
            return f"\\begin{{center}}\\begin{{tabular}}{body}\n\\end{{tabular}}\\end{{center}}"


def _column_formats(table: Table) -> str:
    """Natural widths where they fit the page; otherwise the widest columns wrap."""
    columns = zip(table.header, *table.rows, strict=True)
    widths = [max(len(sentence_text(cell)) for cell in column) + 2 for column in columns]
    cap = max(widths)
    while cap > 4 and sum(min(width, cap) for width in widths) > CHARACTERS_PER_LINE:
        cap -= 1
    wrapping = rf">{{\raggedright\arraybackslash}}p{{{(cap - 2) / CHARACTERS_PER_LINE:.3f}\linewidth}}"
    return "".join("l" if width <= cap else wrapping for width in widths)


def _sentence(sentence: Sentence) -> str:
    return "".join(_escaped(part) if isinstance(part, str) else f"${_math(part)}$" for part in sentence.parts)


def _math(math: Math) -> str:
    # TeX breaks a formula at signs, but not at the commas of a long vector.
    return Dialect(name=lambda text: rf"\text{{{_escaped(text)}}}", spellings={",": r",\allowbreak "}).write(math)


def _escaped(text: str) -> str:
    return unicodedata.normalize("NFC", printable(text)).translate(_ESCAPES).replace("--", "-{}-{}")


def _declarations(body: str) -> str:
    """Teach pdfLaTeX each character outside ASCII, so that it never stops at one. The text itself stays as typed."""
    unknown = sorted(character for character in set(body) - _KNOWN_TO_PDFTEX if not character.isascii())
    lines = [rf"\DeclareUnicodeCharacter{{{ord(character):04X}}}{{{_drawn(character)}}}" for character in unknown]
    return "\n".join([r"\ifdefined\DeclareUnicodeCharacter", *lines, "\\fi\n"]) if lines else ""


def _drawn(character: str) -> str:
    if character in _SYMBOLS:
        return rf"\ensuremath{{{_SYMBOLS[character]}}}"
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return rf"\{_ACCENTS[marks[0]]}{{{letter}}}"
    if marks == [_OGONEK] or character in _T1_LETTERS:
        command = rf"k{{{letter}}}" if marks else _T1_LETTERS[character]
        return rf"{{\fontencoding{{T1}}\selectfont\{command}}}"
    return rf"\texttt{{\scriptsize[U+{ord(character):04X}]}}"
