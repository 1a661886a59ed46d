"""Small real worlds for tests: git upstreams, servers, package indexes and bases."""
