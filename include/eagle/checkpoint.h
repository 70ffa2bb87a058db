// Lets an Ensemble that was cut short go on. Link eagle::checkpoint.
#pragma once

#include <eagle/ensemble/Checkpoint.h>
