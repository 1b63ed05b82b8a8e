# Every sortie so far, in order of launch. Published whenever one changes.
std_msgs/Header header
Sortie[] sorties
