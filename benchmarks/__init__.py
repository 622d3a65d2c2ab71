"""Speed, memory and the gate's catch rate. Run with `make bench`, on a machine that is otherwise idle."""
