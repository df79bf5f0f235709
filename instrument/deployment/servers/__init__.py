"""The two HTTP servers. Each answers `/health` even when all request threads are blocked."""
