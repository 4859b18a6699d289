"""The owner's token, which grants full access, and the kiosk's read-only viewer token, which is derived from it."""

from __future__ import annotations

import hmac
import os
import re
import secrets
from enum import IntEnum
from pathlib import Path

from landsight.errors import LandsightError
from landsight.files import write_atomically
from landsight.settings.web import WebSettings

_TOKEN_PATTERN = re.compile(r"[A-Za-z0-9_-]{16,}")


class Role(IntEnum):
    """Each role includes the permissions of the lower ones."""

    ANONYMOUS = 0
    VIEWER = 1
    OWNER = 2


class TokenStore:
    """The token file is read on every use, so a rotation revokes the previous tokens immediately."""

    def __init__(self, settings: WebSettings, index_path: Path) -> None:
        self.path = (settings.token_file or index_path.with_name(f"{index_path.name}.token")).expanduser()
        # A user may have set `token_file` to the token itself, so messages do not repeat that value.
        self._path_description = "the file that token_file names" if settings.token_file else str(self.path)

    def read_owner_token(self) -> str:
        """Creates the token file if it does not exist."""
        try:
            if not self.path.exists():
                self.rotate_owner_token()
            token = self.path.read_text("utf-8-sig", "replace").strip()
        except OSError as error:
            raise self._create_file_error(error) from error
        if not _TOKEN_PATTERN.fullmatch(token):
            raise LandsightError(
                f"No token of 16 or more letters and digits is in {self._path_description}. Run `landsight link --new`."
            )
        return token

    def derive_viewer_token(self) -> str:
        return hmac.digest(self.read_owner_token().encode(), b"viewer", "sha256").hex()[:32]

    def resolve_role(self, token: str) -> Role:
        if _TOKEN_PATTERN.fullmatch(token):
            if hmac.compare_digest(token, self.read_owner_token()):
                return Role.OWNER
            if hmac.compare_digest(token, self.derive_viewer_token()):
                return Role.VIEWER
        return Role.ANONYMOUS

    def rotate_owner_token(self) -> None:
        try:
            with write_atomically(self.path, mode=0o600) as file:
                file.write(f"{secrets.token_urlsafe(18)}\n".encode())
                # Under sudo, the file must stay readable by the service user, who owns the directory.
                if hasattr(os, "geteuid") and os.geteuid() == 0:
                    directory_stat = self.path.parent.stat()
                    os.fchown(file.fileno(), directory_stat.st_uid, directory_stat.st_gid)
        except OSError as error:
            raise self._create_file_error(error) from error

    def _create_file_error(self, error: OSError) -> LandsightError:
        return LandsightError(
            f"Cannot use the web page's token in {self._path_description}: {error.strerror}. "
            "Run this as the file's owner or with sudo, or set token_file under [web]."
        )
