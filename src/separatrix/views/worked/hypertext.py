"""A document as a piece of HTML, for a page that includes ``views/html/templates/document.css``."""

import html
import re

from separatrix.views.text import printable
from separatrix.views.wide_tables import text_width, wraps
from separatrix.views.worked.document import Block, Display, Document, Heading, Sentence, Table
from separatrix.views.worked.mathml import to_mathml
from separatrix.views.worked.table_parts import table_parts


def to_html(document: Document) -> str:
    return blocks_html(document.blocks, title=document.title)


def blocks_html(blocks: tuple[Block, ...], *, title: str | None = None) -> str:
    """The first heading, which is the title if there is one, has the second rank."""
    parts = [] if title is None else [f"<h2>{_escaped(title)}</h2>"]
    parts += [_block(block, 2 if title is None else 3) for block in blocks]
    # The last two classes keep a notebook's MathJax away from dollar signs in users' names.
    return '<div class="separatrix tex2jax_ignore mathjax_ignore">\n' + "\n".join(parts) + "\n</div>\n"


def _block(block: Block, level: int) -> str:
    match block:
        case Heading():
            return f"<h{level}>{_escaped(block.text)}</h{level}>"
        case Sentence():
            return f"<p>{_sentence(block)}</p>"
        case Display():
            return "\n".join(f'<div class="formula">{to_mathml(line, display=True)}</div>' for line in block.lines)
        case Table():
            return "\n".join(map(_table, table_parts(block, text_width)))


def _table(table: Table) -> str:
    def cells(row: tuple[Sentence, ...], tag: str, attributes: str = "") -> str:
        marks = (' class="long"' * any(isinstance(p, str) and wraps(p) for p in cell.parts) for cell in row)
        return "".join(f"<{tag}{attributes}{m}>{_sentence(cell)}</{tag}>" for cell, m in zip(row, marks, strict=True))

    header = cells(table.header, "th", ' scope="col"')
    body = "\n".join(f"<tr>{cells(row, 'td')}</tr>" for row in table.rows)
    return f'<div class="scroll"><table><thead><tr>{header}</tr></thead><tbody>\n{body}\n</tbody></table></div>'


def _sentence(sentence: Sentence) -> str:
    text = "".join(_escaped(part) if isinstance(part, str) else to_mathml(part) for part in sentence.parts)
    # Outside the formula, a comma or full stop could begin the next line.
    return re.sub(r"</math>([,.;:])", r"<mtext>\1</mtext></math>", text)


def _escaped(text: str) -> str:
    return html.escape(printable(text))
