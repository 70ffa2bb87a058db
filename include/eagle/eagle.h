// The whole core library. Tables are in <eagle/io.h>, and chained launches in <muda/muda.h>.
#pragma once

#include <aether/aether.h>
#include <eagle/core/Config.h>
#include <eagle/core/Error.h>
#include <eagle/core/Status.h>
#include <eagle/cpu/Host.h>
#include <eagle/data/Array.h>
#include <eagle/data/Columns.h>
#include <eagle/data/Device.h>
#include <eagle/data/HostArray.h>
#include <eagle/data/Scalar.h>
#include <eagle/data/Table.h>
#include <eagle/data/Target.h>
#include <eagle/filtering/Pack.h>
#include <eagle/filtering/RefScanner.h>
#include <eagle/filtering/Scanner.h>
#include <eagle/graph/ControlFlow.h>
#include <eagle/graph/GraphPipeline.h>
#include <eagle/graph/OwnWork.h>
#include <eagle/ode/DormandPrince853.h>
#include <eagle/ode/EulerMaruyama.h>
#include <eagle/ode/Fehlberg78.h>
#include <eagle/ode/Rosenbrock43.h>
#include <eagle/ode/RungeKutta4.h>
#include <eagle/ode/Solve.h>
#include <eagle/ode/Tsitouras54.h>
#include <eagle/ode/WithEvent.h>
#include <eagle/ode/WithStop.h>
#include <eagle/random/Pack.h>
#include <eagle/random/Random.h>
#include <eagle/random/Tally.h>
#include <eagle/reduction/Operators.h>
#include <eagle/reduction/Reduce.h>
#include <eagle/reduction/Scan.h>
#include <eagle/run/Copy.h>
#include <eagle/run/ForEach.h>
#include <eagle/run/Once.h>
#include <eagle/run/Progress.h>
#include <eagle/run/RunOptions.h>
#include <eagle/run/RunUntilDone.h>
#include <eagle/run/TakesPackets.h>

#if EAGLE_CUDA
#include <eagle/cuda.h>
#endif
