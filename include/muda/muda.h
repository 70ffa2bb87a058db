// Chained launches and variable-driven graphs, as a thin layer over eagle::cuda.
#pragma once

#include <muda/ComputeGraph.h>
#include <muda/ComputeGraphVar.h>
#include <muda/GraphLaunch.h>
#include <muda/GraphViewer.h>
#include <muda/Launch.h>
#include <muda/LaunchBase.h>
#include <muda/LaunchCore.h>
#include <muda/ParallelFor.h>
