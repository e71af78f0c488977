"""What each permission mode lets a tool do. No mode waives a lease."""

from typing import Literal, TypeAlias

PermissionMode: TypeAlias = Literal["locked", "edit-only", "planning", "yolo"]
Access: TypeAlias = Literal["read", "edit", "command"]
Ruling: TypeAlias = Literal["allow", "ask", "deny"]

RULINGS: dict[PermissionMode, dict[Access, Ruling]] = {
    "locked": {"read": "allow", "edit": "ask", "command": "ask"},
    "edit-only": {"read": "allow", "edit": "allow", "command": "ask"},
    "planning": {"read": "allow", "edit": "deny", "command": "deny"},
    "yolo": {"read": "allow", "edit": "allow", "command": "allow"},
}
