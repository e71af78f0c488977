"""A mypy plugin that gives `Value.but` the fields of its class as its keyword arguments."""

from collections.abc import Callable

from mypy.expandtype import expand_type_by_instance
from mypy.maptype import map_instance_to_supertype
from mypy.nodes import ARG_NAMED_OPT, Var
from mypy.plugin import MethodSigContext, Plugin
from mypy.types import CallableType, FunctionLike, Instance, Type, TypeVarType, get_proper_type

_VALUE = "argus.core.values.Value"
_SESSION_UPDATE = "argus.workflows.session.context.SessionContext.update"


class ValuePlugin(Plugin):
    def get_method_signature_hook(self, fullname: str) -> Callable[[MethodSigContext], FunctionLike] | None:
        if fullname.endswith(".but"):
            return lambda call: _with_fields(call.default_signature, call.type)
        if fullname == _SESSION_UPDATE:
            return lambda call: _with_fields(call.default_signature, call.type.type["state"].type)
        return None


def _with_fields(signature: CallableType, owner: Type) -> CallableType:
    value = get_proper_type(owner.upper_bound if isinstance(owner, TypeVarType) else owner)
    if not (isinstance(value, Instance) and value.type.has_base(_VALUE)):
        return signature
    fields = {
        name: expand_type_by_instance(symbol.node.type, map_instance_to_supertype(value, base))
        for base in reversed(value.type.mro)
        if base.has_base(_VALUE)
        for name, symbol in base.names.items()
        if isinstance(symbol.node, Var) and symbol.node.type and not symbol.node.is_classvar
    }
    return signature.copy_modified(
        arg_names=list(fields), arg_types=list(fields.values()), arg_kinds=[ARG_NAMED_OPT] * len(fields)
    )


def plugin(version: str) -> type[Plugin]:
    return ValuePlugin
