"""What counts as a definition, a call and a name in each language.

The grammars' own tags queries disagree on all three, and most miss qualified calls. In these, a
definition is captured under its kind with a `@name` inside it; `@call` is the name that is called
or constructed.
"""

from typing import NamedTuple


class Language(NamedTuple):
    """`grammar` is the module and function that load it. `names` are its identifier nodes."""

    name: str
    grammar: str
    names: str
    definitions: str
    calls: str


_PYTHON = Language(
    "python",
    "tree_sitter_python.language",
    "identifier",
    """
    (function_definition name: (_) @name) @function
    (class_definition name: (_) @name) @type
    """,
    """
    (call function: [(identifier) @call (attribute attribute: (_) @call)])
    (decorator [(identifier) @call (attribute attribute: (_) @call)])
    """,
)
_JS_FUNCTION = "[(arrow_function) (function_expression) (generator_function)]"
_JS_CALLEE = "[(identifier) @call (member_expression property: (_) @call)]"
_JS_DEFINITIONS = f"""
    (function_declaration name: (_) @name) @function
    (generator_function_declaration name: (_) @name) @function
    (function_expression name: (_) @name) @function
    (method_definition name: [(property_identifier) (private_property_identifier)] @name) @function
    (variable_declarator name: (identifier) @name value: {_JS_FUNCTION}) @function
    (pair key: (property_identifier) @name value: {_JS_FUNCTION}) @function
    (assignment_expression
      left: [(identifier) @name (member_expression property: (_) @name)]
      right: {_JS_FUNCTION}) @function
    (class_declaration name: (_) @name) @type
    (class name: (_) @name) @type
"""
_JS_CALLS = f"(call_expression function: {_JS_CALLEE}) (new_expression constructor: {_JS_CALLEE})"
_JSX_CALLS = """
    (jsx_opening_element name: (identifier) @call (#match? @call "^[A-Z]"))
    (jsx_self_closing_element name: (identifier) @call (#match? @call "^[A-Z]"))
"""
_JAVASCRIPT = Language(
    "javascript",
    "tree_sitter_javascript.language",
    "identifier property_identifier private_property_identifier shorthand_property_identifier "
    "shorthand_property_identifier_pattern",
    _JS_DEFINITIONS + f"(field_definition property: (_) @name value: {_JS_FUNCTION}) @function",
    _JS_CALLS + _JSX_CALLS,
)
_TYPESCRIPT = Language(
    "typescript",
    "tree_sitter_typescript.language_typescript",
    _JAVASCRIPT.names + " type_identifier",
    _JS_DEFINITIONS
    + f"""
    (public_field_definition name: (_) @name value: {_JS_FUNCTION}) @function
    (function_signature name: (_) @name) @function
    (method_signature name: (property_identifier) @name) @function
    (abstract_method_signature name: (property_identifier) @name) @function
    (abstract_class_declaration name: (_) @name) @type
    (interface_declaration name: (_) @name) @type
    (type_alias_declaration name: (_) @name) @type
    (enum_declaration name: (_) @name) @type
    """,
    _JS_CALLS,
)
_TSX = _TYPESCRIPT._replace(
    grammar="tree_sitter_typescript.language_tsx", calls=_JS_CALLS + _JSX_CALLS
)
_GO = Language(
    "go",
    "tree_sitter_go.language",
    "identifier field_identifier type_identifier",
    """
    (function_declaration name: (_) @name) @function
    (method_declaration name: (_) @name) @function
    (method_elem name: (_) @name) @function
    (type_spec name: (_) @name) @type
    (type_alias name: (_) @name) @type
    """,
    """
    (call_expression function: [(identifier) @call (selector_expression field: (_) @call)])
    (composite_literal type: [(type_identifier) @call (qualified_type name: (_) @call)])
    """,
)
_RUST_CALLEE = """
    [(identifier) @call (field_expression field: (_) @call) (scoped_identifier name: (_) @call)]
"""
_RUST = Language(
    "rust",
    "tree_sitter_rust.language",
    "identifier field_identifier type_identifier",
    """
    (function_item name: (_) @name) @function
    (function_signature_item name: (_) @name) @function
    (macro_definition name: (_) @name) @function
    (struct_item name: (_) @name) @type
    (enum_item name: (_) @name) @type
    (union_item name: (_) @name) @type
    (trait_item name: (_) @name) @type
    (type_item name: (_) @name) @type
    """,
    f"""
    (call_expression function: {_RUST_CALLEE})
    (generic_function function: {_RUST_CALLEE})
    (macro_invocation macro: [(identifier) @call (scoped_identifier name: (_) @call)])
    (struct_expression name: [(type_identifier) @call (scoped_type_identifier name: (_) @call)])
    (token_tree (identifier) @call . (token_tree . "("))
    """,
)
_JAVA = Language(
    "java",
    "tree_sitter_java.language",
    "identifier type_identifier",
    """
    (method_declaration name: (_) @name) @function
    (class_declaration name: (_) @name) @type
    (interface_declaration name: (_) @name) @type
    (enum_declaration name: (_) @name) @type
    (record_declaration name: (_) @name) @type
    (annotation_type_declaration name: (_) @name) @type
    """,
    """
    (method_invocation name: (_) @call)
    (object_creation_expression type: [
      (type_identifier) @call
      (generic_type (type_identifier) @call)
      (scoped_type_identifier (type_identifier) @call .)])
    """,
)
# A bare word in Ruby is a call unless it is a variable, so `@local` takes names out of `@bare`.
_RUBY = Language(
    "ruby",
    "tree_sitter_ruby.language",
    "identifier constant",
    """
    (method name: (_) @name) @function
    (singleton_method name: (_) @name) @function
    (class name: [(constant) @name (scope_resolution name: (_) @name)]) @type
    (module name: [(constant) @name (scope_resolution name: (_) @name)]) @module
    """,
    """
    (call method: (identifier) @call)
    (call
      receiver: [(constant) @call (scope_resolution name: (_) @call)]
      method: (identifier) @new (#eq? @new "new"))
    (identifier) @bare
    (assignment left: (identifier) @local)
    (operator_assignment left: (identifier) @local)
    (left_assignment_list (identifier) @local)
    (method_parameters [(identifier) @local (_ name: (identifier) @local)])
    (block_parameters [(identifier) @local (_ name: (identifier) @local)])
    (lambda_parameters (identifier) @local)
    (exception_variable (identifier) @local)
    """,
)
_CS_NAME = "[(identifier) @call (generic_name (identifier) @call)]"
_C_SHARP = Language(
    "c#",
    "tree_sitter_c_sharp.language",
    "identifier",
    """
    (method_declaration name: (_) @name) @function
    (local_function_statement name: (_) @name) @function
    (class_declaration name: (_) @name) @type
    (interface_declaration name: (_) @name) @type
    (struct_declaration name: (_) @name) @type
    (record_declaration name: (_) @name) @type
    (enum_declaration name: (_) @name) @type
    (delegate_declaration name: (_) @name) @type
    """,
    f"""
    (invocation_expression function: {_CS_NAME})
    (invocation_expression function: (_ name: {_CS_NAME}))
    (invocation_expression
      function: (conditional_access_expression (member_binding_expression name: {_CS_NAME})))
    (object_creation_expression type: {_CS_NAME})
    (object_creation_expression type: (qualified_name name: {_CS_NAME}))
    """,
)
_PHP = Language(
    "php",
    "tree_sitter_php.language_php",
    "name",
    """
    (function_definition name: (_) @name) @function
    (method_declaration name: (_) @name) @function
    (class_declaration name: (_) @name) @type
    (interface_declaration name: (_) @name) @type
    (trait_declaration name: (_) @name) @type
    (enum_declaration name: (_) @name) @type
    """,
    """
    (function_call_expression function: [(name) @call (qualified_name (name) @call)])
    (member_call_expression name: (name) @call)
    (nullsafe_member_call_expression name: (name) @call)
    (scoped_call_expression name: (name) @call)
    (object_creation_expression [(name) @call (qualified_name (name) @call)])
    """,
)
_BY_EXTENSION = {
    **dict.fromkeys(("py", "pyi"), _PYTHON),
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), _JAVASCRIPT),
    **dict.fromkeys(("ts", "mts", "cts"), _TYPESCRIPT),
    **dict.fromkeys(("rb", "rake"), _RUBY),
    "tsx": _TSX,
    "go": _GO,
    "rs": _RUST,
    "java": _JAVA,
    "cs": _C_SHARP,
    "php": _PHP,
}


def language_of(path: str) -> Language | None:
    _, dot, extension = path.rpartition(".")
    return _BY_EXTENSION.get(extension.lower()) if dot else None
