"""Which catalogue keys the source can ask for. In a key, `*` stands for a part that only running would tell."""

import ast
import re
from functools import cache
from itertools import product
from pathlib import Path

import explain

PACKAGE = Path(explain.__file__).parent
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


def assignments(function):
    """What each local name is given; None where that is not plain."""
    given = {}
    for node in ast.walk(function):
        match node:
            case ast.Assign(targets=[ast.Name() as target]):
                given[target] = [node.value]
            case ast.For(target=target, iter=ast.Tuple(elts=values)):
                given[target] = values
            case ast.comprehension(target=target, iter=ast.Tuple(elts=values)):
                given[target] = values
    scope = {}
    for node in ast.walk(function):
        if isinstance(node, ast.arg):
            scope.setdefault(node.arg, []).append(None)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            scope.setdefault(node.id, []).extend(given.get(node, [None]))
    return scope


@cache
def nodes():
    return [node for path in sorted(PACKAGE.rglob("*.py")) for node in ast.walk(ast.parse(path.read_text("utf-8")))]


@cache
def templates():
    return "\n".join(path.read_text("utf-8") for path in PACKAGE.rglob("*.html"))


def _in_functions():
    for function in nodes():
        if isinstance(function, ast.FunctionDef):
            scope = assignments(function)
            yield from ((node, scope) for node in ast.walk(function))


@cache
def asked():
    """The keys that are passed to a language."""
    keys = set(re.findall(r"""\b(?:w|say)\(\s*["']([\w.-]+)["']""", templates()))
    for node, scope in _in_functions():
        match node:
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[key, *_]) if name in SPEAKERS:
                keys |= texts(key, scope)
    return {key for key in keys if re.search("[a-z]", key)}


@cache
def built():
    """Every f-string that looks like a key, wherever it is passed."""
    found = [texts(node, scope) for node, scope in _in_functions() if isinstance(node, ast.JoinedStr)]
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
    return [set(each) for each in sorted(found) if len(each) > 1 and "*" not in each]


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
