// Streams, events and CUDA graphs: record kernels once and replay them.
#pragma once
