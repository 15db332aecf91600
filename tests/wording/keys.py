"""Which catalogue keys the source can ask for. In a key, `*` stands for a part that only running would tell."""

import ast
import re
from functools import cache
from itertools import product
from pathlib import Path

import explain

PACKAGE = Path(explain.__file__).parent
SCOPES = (ast.Module, ast.FunctionDef, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
SPEAKERS = {"w", "_w", "say", "_say", "self", "plain", "words"}


def texts(node, scope):
    """Every text that an expression can give, by the constants of its own function."""
    match node:
        case ast.Constant(value=str(text)):
            return {text}
        case ast.IfExp():
            return texts(node.body, scope) | texts(node.orelse, scope)
        case ast.FormattedValue():
            return texts(node.value, scope)
        case ast.JoinedStr():
            return set(map("".join, product(*(texts(part, scope) for part in node.values))))
        case ast.Name(id=name) if name in scope:
            return set().union(*(texts(value, scope | {name: [None]}) for value in scope[name]))
    return {"*"}


def own_names(node):
    """What each name of a function or comprehension is given; None where that is not plain."""
    given, scope, pending = {}, {}, [node]
    for part in pending:
        pending += [child for child in ast.iter_child_nodes(part) if not isinstance(child, SCOPES)]
        match part:
            case ast.Assign(targets=[target]):
                given[target] = [part.value]
            case ast.For(iter=ast.Tuple()) | ast.comprehension(iter=ast.Tuple()):
                given[part.target] = part.iter.elts
            case ast.arg(arg=name) | ast.Name(id=name, ctx=ast.Store()):
                scope.setdefault(name, []).extend(given.get(part, [None]))
    return scope


def with_scopes(node, scope):
    scope = scope | own_names(node) if isinstance(node, SCOPES) else scope
    yield node, scope
    for child in ast.iter_child_nodes(node):
        yield from with_scopes(child, scope)


@cache
def scoped():
    paths = sorted(PACKAGE.rglob("*.py"))
    return [pair for path in paths for pair in with_scopes(ast.parse(path.read_text("utf-8")), {})]


def nodes():
    return (node for node, _ in scoped())


@cache
def templates():
    return "\n".join(path.read_text("utf-8") for path in PACKAGE.rglob("*.html"))


@cache
def asked():
    """The keys that are passed to a language, or that a finding or a next step will be worded by."""
    keys = set(re.findall(r"""\b(?:w|say)\(\s*["']([\w.-]+)["']""", templates()))
    for node, scope in scoped():
        match node:
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[key, *_]) if name in SPEAKERS:
                keys |= texts(key, scope)
            case ast.Call(func=ast.Name(id="Finding"), args=[_, code, variant, *_]):
                keys |= {f"check.{a}.{b}" for a, b in product(texts(code, scope), texts(variant, scope))}
            case ast.Call(func=ast.Name(id="Step"), args=[code, *_]):
                keys |= {f"step.{text}" for text in texts(code, scope)}
    return {key for key in keys if re.search("[a-z]", key)}


@cache
def built():
    """Every f-string that looks like a key, wherever it is passed."""
    found = [texts(node, scope) for node, scope in scoped() if isinstance(node, ast.JoinedStr)]
    return {
        key for key in asked().union(*found) if re.fullmatch(r"[\w*-]+(\.[\w*-]+)+", key) and re.search("[a-z]", key)
    }


@cache
def words():
    """Every quoted text, and every name of a field or keyword."""
    found = {node.value for node in nodes() if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    found |= {text.removesuffix(".") for text in found}
    found |= {node.arg for node in nodes() if isinstance(node, ast.keyword)}
    return found | set(re.findall(r"""["']([\w.-]+)["']""", templates()))


@cache
def choices():
    """Each set of texts that the source lists: a `Literal`, a tuple, or the keys of a dictionary."""
    lists = [node.elts for node in nodes() if isinstance(node, ast.Tuple)]
    lists += [node.keys for node in nodes() if isinstance(node, ast.Dict)]
    found = {tuple(sorted({text for part in parts for text in texts(part, {})})) for parts in lists}
    return [set(each) - {"*"} for each in sorted(found) if len(set(each) - {"*"}) > 1]


def fillings(pattern, keys):
    """For each key that fits, what stands in place of the stars."""
    expression = re.compile(re.escape(pattern).replace(r"\*", "(.+)"))
    return {key: found.groups() for key in keys if (found := expression.fullmatch(key))}


def idle(keys):
    """Keys that are neither quoted in the source, nor built there from words that are."""
    used = set(words())
    for pattern in built():
        used |= {key for key, parts in fillings(pattern, keys).items() if set(".".join(parts).split(".")) <= words()}
    return sorted(set(keys) - used)


def missing(keys):
    """Keys that are asked for and absent; and the gaps where a star stands for most of a set of `choices`."""
    absent = {pattern for pattern in asked() if not fillings(pattern, keys)}
    for pattern in asked():
        if pattern.count("*") == 1:
            present = {part for (part,) in fillings(pattern, keys).values() if "." not in part}
            nearest = max(choices(), key=lambda choice: len(choice & present) / len(choice | present))
            if len(nearest & present) > len(nearest | present) / 2:
                absent |= {pattern.replace("*", part) for part in nearest - present}
    return absent
