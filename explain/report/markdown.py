"""The author's Markdown as blocks. HTML stays text, and links and images become their words and addresses."""

from collections.abc import Iterator
from dataclasses import replace

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from explain.report.blocks import Block, Bullets, Field, Listing, Paragraph, Prose, Quotation, Span, Table
from explain.wording.language import printable


def markdown_blocks(text: str, keys: Iterator[str]) -> list[Block]:
    """Each table takes the next of `keys`."""
    parser = MarkdownIt("js-default")  # CommonMark with tables, and without HTML
    # Addresses are only ever shown, so they are kept as they were written.
    parser.normalizeLink = lambda url: url  # type: ignore[method-assign]
    return _blocks(SyntaxTreeNode(parser.parse(text)), keys)


def _blocks(parent: SyntaxTreeNode, keys: Iterator[str]) -> list[Block]:
    return [_block(node, keys) for node in parent.children if node.type != "hr"]


def _block(node: SyntaxTreeNode, keys: Iterator[str]) -> Block:
    match node.type:
        case "heading":
            return Paragraph(_words(node), "heading")
        case "bullet_list" | "ordered_list":
            start = int(node.attrs.get("start", 1)) if node.type == "ordered_list" else None
            return Bullets([_blocks(item, keys) for item in node.children], start)
        case "blockquote":
            return Quotation(_blocks(node, keys))
        case "fence" | "code_block":
            return Listing("\n".join(map(printable, node.content.expandtabs(4).splitlines())))
        case "table":
            rows = [list(map(_words, row.children)) for part in node.children for row in part.children]
            columns = enumerate(zip(*rows, strict=True))
            return Table(next(keys), [Field(f"column_{n}", heading, cells) for n, (heading, *cells) in columns])
    return Prose(list(_spans(node, Span(""))))


def _words(node: SyntaxTreeNode) -> str:
    return "".join(span.text for span in _spans(node, Span("")))


def _spans(node: SyntaxTreeNode, look: Span) -> Iterator[Span]:
    if node.type in ("strong", "em", "s", "code_inline"):
        look = replace(look, marks=look.marks | {node.tag})
    if node.type in ("softbreak", "hardbreak"):
        yield replace(look, text="\n" if node.type == "hardbreak" else " ")
    elif node.type in ("text", "text_special", "code_inline"):
        yield replace(look, text=printable(node.content))
    for child in node.children:
        yield from _spans(child, look)
    if node.markup != "autolink" and (address := node.type in ("link", "image") and _address(node)):
        yield replace(look, text=f" ({address})")


def _address(node: SyntaxTreeNode) -> str:
    address = printable(node.attrs.get("href") or node.attrs.get("src") or "")
    return "" if address.startswith("data:") else address
