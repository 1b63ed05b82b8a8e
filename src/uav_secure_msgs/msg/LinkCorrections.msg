# The links that have fresh readings at the end of a slot, with one item for each in every array.
std_msgs/Header header
string[] transmitters
# The mean of the readings in the last slot that had any, and the model's loss at the same places.
float64[] measured_loss_db
float64[] model_loss_db
# What the policies add to the model's loss.
float64[] correction_db
# What a code rate adds: that, and as much of its error as the rate's risk asks for.
float64[] cautious_db
