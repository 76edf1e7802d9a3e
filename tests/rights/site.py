from annotations.people.models import Level
from tests.rights.case import Case


def someone(world):
    return [world.user(Level.ACCOUNT, "someone").pk]


CASES = [
    Case("healthz", Level.PUBLIC),
    Case("schema", Level.PUBLIC),
    Case("api-docs", Level.PUBLIC),
    Case("manual", Level.PUBLIC),
    Case("manual-file", Level.PUBLIC, args=lambda world: ["tutorial.md"]),
    Case("status", Level.ADMIN),
    Case("retry-jobs", Level.ADMIN, "post"),
    Case("retry-job", Level.ADMIN, "post", lambda world: [1]),
    Case("move-storage", Level.ADMIN, "post", lambda world: [world.recording.storage_id]),
    Case("tokens", Level.ACCOUNT, "post", data=lambda world: {"name": "Notebook"}),
    Case("revoke-token", Level.ACCOUNT, "post", lambda world: [1]),
    Case("close-account", Level.ACCOUNT),
    Case("me", Level.ACCOUNT),
    Case("me", Level.ACCOUNT, "patch", data=lambda world: {"preferences": {"colours": "grey"}}),
    Case("account", Level.ACCOUNT),
    Case("account", Level.ACCOUNT, "post", data=lambda world: {"message": "Hello"}),
    Case("people", Level.ADMIN),
    Case("set-level", Level.ADMIN, "post", someone, lambda world: {"level": "admin"}),
    Case("decline-request", Level.ADMIN, "post", someone),
    Case("reset-link", Level.ADMIN, "post", someone),
    Case("account_login", Level.PUBLIC),
    Case("account_logout", Level.PUBLIC),
    Case("account_signup", Level.PUBLIC),
    Case("account_inactive", Level.PUBLIC),
    Case("account_email", Level.ACCOUNT),
    Case("account_email_verification_sent", Level.PUBLIC),
    Case("account_confirm_email", Level.PUBLIC, args=lambda world: ["unknown"]),
    Case("account_change_password", Level.ACCOUNT),
    Case("account_set_password", Level.ACCOUNT),
    Case("account_reauthenticate", Level.ACCOUNT),
    Case("account_reset_password", Level.PUBLIC),
    Case("account_reset_password_done", Level.PUBLIC),
    Case("account_reset_password_from_key", Level.PUBLIC, args=lambda world: ["1", "unknown"]),
    Case("account_reset_password_from_key_done", Level.PUBLIC),
]
