"""An invented paper in each format that pk-agent reads."""

import io
import textwrap
import zipfile
import zlib
from collections.abc import Callable

from invent import Paper, Table


def markdown(paper: Paper) -> bytes:
    blocks = [f"# {paper.title}", "## Abstract", paper.abstract]
    for section in paper.sections:
        blocks += [f"## {section.heading}", *section.paragraphs]
        for table in section.tables:
            heads, *rows = table.rows
            lines = [f"| {' | '.join(row)} |" for row in [heads, ["---"] * len(heads), *rows]]
            blocks += [f"{table.label}. {table.caption}", "\n".join(lines)]
    return "\n\n".join(blocks).encode()


def text(paper: Paper) -> bytes:
    blocks = [paper.title, "Abstract", paper.abstract]
    for section in paper.sections:
        blocks += [section.heading, *section.paragraphs]
        for table in section.tables:
            blocks += [f"{table.label}. {table.caption}", "\n".join(map("\t".join, table.rows))]
    return "\n\n".join(blocks).encode()


def tag(name: str, *content: str) -> str:
    return f"<{name}>{''.join(content)}</{name}>"


def grid(table: Table) -> str:
    heads, *rows = table.rows
    head = tag("tr", *(tag("th", cell) for cell in heads))
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    return tag("thead", head) + tag("tbody", *body)


def html(paper: Paper) -> bytes:
    body = [tag("h1", paper.title), tag("h2", "Abstract"), tag("p", paper.abstract)]
    for section in paper.sections:
        body += [tag("h2", section.heading), *(tag("p", words) for words in section.paragraphs)]
        for table in section.tables:
            body += [tag("table", tag("caption", f"{table.label}. {table.caption}"), grid(table))]
    return ("<!doctype html>" + tag("html", tag("body", *body))).encode()


def jats(paper: Paper) -> bytes:
    sections = []
    for section in paper.sections:
        parts = [tag("title", section.heading), *(tag("p", words) for words in section.paragraphs)]
        for table in section.tables:
            heading = tag("label", table.label) + tag("caption", tag("p", table.caption))
            parts += [tag("table-wrap", heading, tag("table", grid(table)))]
        sections.append(tag("sec", *parts))
    title = tag("title-group", tag("article-title", paper.title))
    front = tag("front", tag("article-meta", title, tag("abstract", tag("p", paper.abstract))))
    return tag("article", front, tag("body", *sections)).encode()


def word(paper: Paper) -> bytes:
    def block(words: str, style: str = "Normal") -> str:
        return tag(
            "w:p", tag("w:pPr", f'<w:pStyle w:val="{style}"/>'), tag("w:r", tag("w:t", words))
        )

    body = [block(paper.title, "Title"), block("Abstract", "Heading1"), block(paper.abstract)]
    for section in paper.sections:
        body += [block(section.heading, "Heading1"), *map(block, section.paragraphs)]
        for table in section.tables:
            rows = (tag("w:tr", *(tag("w:tc", block(cell)) for cell in row)) for row in table.rows)
            body += [block(f"{table.label}. {table.caption}", "Caption"), tag("w:tbl", *rows)]
    root = '<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">'
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        content = f"{root}{tag('w:body', *body)}</w:document>"
        archive.writestr(zipfile.ZipInfo("word/document.xml"), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


class Typesetter:
    """Sets lines down A4 pages, as PDF drawing instructions. Lengths are in points."""

    TOP, BOTTOM, LEFT, RIGHT = 780, 60, 60, 535

    def __init__(self) -> None:
        self.pages: list[list[str]] = [[]]
        self.height = self.TOP

    def make_room(self, points: int) -> None:
        if self.height - points < self.BOTTOM:
            self.pages.append([])
            self.height = self.TOP

    def line(self, cells: list[str], size: int = 10) -> None:
        self.make_room(size)
        self.height -= size + 3
        for left, cell in zip([self.LEFT, 280, 370, 460], cells, strict=False):
            self.pages[-1].append(
                f"BT /F {size} Tf {left} {self.height} Td <{cell.encode().hex()}> Tj ET"
            )

    def paragraph(self, words: str, size: int = 10) -> None:
        for line in textwrap.wrap(words, 1000 // size):
            self.line([line], size)
        self.height -= 10

    def rule(self) -> None:
        self.height -= 5
        self.pages[-1].append(f"{self.LEFT} {self.height} m {self.RIGHT} {self.height} l S")

    def table(self, table: Table) -> None:
        self.make_room(13 * len(table.rows) + 50)
        for rows in [[f"{table.label}. {table.caption}"]], table.rows[:1], table.rows[1:]:
            for row in rows:
                self.line(row)
            self.rule()
        self.height -= 20


def pdf(paper: Paper) -> bytes:
    setter = Typesetter()
    for words, size in (paper.title, 16), ("Abstract", 13), (paper.abstract, 10):
        setter.paragraph(words, size)
    for section in paper.sections:
        setter.paragraph(section.heading, 13)
        for words in section.paragraphs:
            setter.paragraph(words)
        for table in section.tables:
            setter.table(table)
    return bind([zlib.compress("\n".join(page).encode()) for page in setter.pages])


def bind(pages: list[bytes]) -> bytes:
    """A PDF file from each page's compressed instructions."""
    kids = b" ".join(b"%d 0 R" % (4 + 2 * index) for index in range(len(pages)))
    shared = b"/MediaBox [0 0 595 842] /Resources << /Font << /F 3 0 R >> >>"
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [%b] /Count %d %b >>" % (kids, len(pages), shared),
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    for page in pages:
        objects += [
            b"<< /Type /Page /Parent 2 0 R /Contents %d 0 R >>" % (len(objects) + 2),
            b"<< /Filter /FlateDecode /Length %d >>\nstream\n%b\nendstream" % (len(page), page),
        ]
    size = len(objects) + 1
    file, index = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % size
    for number, content in enumerate(objects, 1):
        index += b"%010d 00000 n \n" % len(file)
        file += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    trailer = b"trailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n" % (size, len(file))
    return file + index + trailer


WRITERS: dict[str, Callable[[Paper], bytes]] = {
    "xml": jats,
    "pdf": pdf,
    "html": html,
    "docx": word,
    "md": markdown,
    "txt": text,
}
