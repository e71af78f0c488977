"""What each permission mode lets a tool do. No mode waives a lease."""

from typing import Literal, TypeAlias

PermissionMode: TypeAlias = Literal["locked", "edit-only", "planning", "yolo"]
Access: TypeAlias = Literal["read", "web", "edit", "command"]
Ruling: TypeAlias = Literal["allow", "ask", "deny"]

RULINGS: dict[PermissionMode, dict[Access, Ruling]] = {
    "locked": {"read": "allow", "web": "ask", "edit": "ask", "command": "ask"},
    "edit-only": {"read": "allow", "web": "ask", "edit": "allow", "command": "ask"},
    "planning": {"read": "allow", "web": "ask", "edit": "deny", "command": "deny"},
    "yolo": {"read": "allow", "web": "allow", "edit": "allow", "command": "allow"},
}
