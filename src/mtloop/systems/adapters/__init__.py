"""Systems that something else runs: a program, a server or another library."""
