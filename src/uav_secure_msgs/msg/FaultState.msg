string name
# due, waiting, acting or over
string stage
# While it acts: the name of what it has put on the map, such as a fire or an Eve.
string label
# While it waits: why.
string reason
