"""One-file reports and notebook displays. They need no network and no script."""
