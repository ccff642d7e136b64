"""Our speed beside that of other compilers and libraries. docs/performance.md gives the method."""
