"""The gate's search: it plays ticks from saved states, and saves each state that reaches something new."""
