// Numbers, packets and maths for bodies. It knows nothing of eagle, and compiles under NVRTC.
#pragma once

#include <aether/Dual.h>
#include <aether/Math.h>
#include <aether/Packet.h>
#include <aether/RepeatUntil.h>
#include <aether/SampleIndex.h>
#include <aether/Select.h>
#include <aether/SoftDouble.h>
#include <aether/Vec.h>
