"""The languages that kbgen parses: a row for each, in the words of its tree-sitter grammar."""

from dataclasses import dataclass
from posixpath import splitext


@dataclass(frozen=True, slots=True)
class Language:
    suffixes: tuple[str, ...]
    module: str
    """The package that holds the grammar."""
    functions: tuple[str, ...]
    """Kinds of node that are a function or a method with a name of its own."""
    scopes: tuple[str, ...] = ()
    """Kinds whose name goes before those of their members, as in `Client.send`."""
    wrappers: tuple[str, ...] = ()
    """Kinds that only add to the one definition inside them, as `export` does."""
    prefixes: tuple[str, ...] = ()
    """Kinds that belong to the node after them, as an attribute does in Rust."""
    namespaces: tuple[str, ...] = ()
    """Kinds whose children count as top-level statements."""
    lambdas: tuple[str, ...] = ()
    """Kinds that are a function when they are given a name, as in `send = () => {}`."""
    optional_tokens: tuple[str, ...] = ()
    """Punctuation that formatters add or remove."""
    has_two_quotes: bool = False
    """`'a'` and `"a"` are the same string."""
    has_docstrings: bool = False
    loader: str = "language"
    """The function in `module` that returns the grammar."""


def _javascript(suffixes: tuple[str, ...], module: str, loader: str = "language") -> Language:
    return Language(
        suffixes,
        module,
        functions=("function_declaration", "generator_function_declaration", "method_definition"),
        scopes=(
            "class",
            "class_declaration",
            "abstract_class_declaration",
            "internal_module",
            "variable_declarator",
        ),
        wrappers=(
            "export_statement",
            "lexical_declaration",
            "variable_declaration",
            "expression_statement",
        ),
        prefixes=("decorator",),
        namespaces=("internal_module", "statement_block"),
        lambdas=("arrow_function", "function_expression", "generator_function"),
        optional_tokens=(";",),
        has_two_quotes=True,
        loader=loader,
    )


_C_CONDITIONS = ("preproc_if", "preproc_ifdef", "preproc_elif", "preproc_else")
_C_NAMESPACES = (*_C_CONDITIONS, "linkage_specification", "declaration_list")

LANGUAGES = (
    Language(
        (".py", ".pyi"),
        "tree_sitter_python",
        functions=("function_definition",),
        scopes=("class_definition",),
        wrappers=("decorated_definition", "expression_statement"),
        optional_tokens=(";",),
        has_two_quotes=True,
        has_docstrings=True,
    ),
    _javascript((".js", ".jsx", ".mjs", ".cjs"), "tree_sitter_javascript"),
    _javascript((".ts", ".mts", ".cts"), "tree_sitter_typescript", "language_typescript"),
    _javascript((".tsx",), "tree_sitter_typescript", "language_tsx"),
    Language(
        (".go",),
        "tree_sitter_go",
        functions=("function_declaration", "method_declaration"),
        wrappers=("type_declaration", "const_declaration", "var_declaration"),
    ),
    Language(
        (".rs",),
        "tree_sitter_rust",
        functions=("function_item", "macro_definition"),
        scopes=("impl_item", "trait_item", "mod_item"),
        prefixes=("attribute_item",),
        namespaces=("mod_item", "declaration_list"),
    ),
    Language(
        (".java",),
        "tree_sitter_java",
        functions=("method_declaration", "constructor_declaration"),
        scopes=(
            "class_declaration",
            "interface_declaration",
            "enum_declaration",
            "record_declaration",
        ),
    ),
    Language(
        (".c",), "tree_sitter_c", functions=("function_definition",), namespaces=_C_NAMESPACES
    ),
    # A header may be C or C++, and the grammar of C++ reads nearly all of C.
    Language(
        (".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx"),
        "tree_sitter_cpp",
        functions=("function_definition",),
        scopes=("class_specifier", "struct_specifier", "namespace_definition"),
        wrappers=("template_declaration",),
        namespaces=(*_C_NAMESPACES, "namespace_definition"),
    ),
)

_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(splitext(path)[1].lower())
