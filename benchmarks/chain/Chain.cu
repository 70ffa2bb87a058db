// The chain: 100 dependent kernels that each add 1 to 4,096 floats. Times replay and resizing beside raw CUDA.
#include <eagle/cuda.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <vector>

namespace {

using namespace eagle::cuda;

constexpr int kernels = 100;
constexpr int samples = 4096;
constexpr int block = 256;
constexpr int rounds = 501;

__global__ void addOne(float* values, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) values[i] += 1;
}

void require(bool condition, const char* what) {
    if (!condition) throw eagle::Error("bench_chain", what);
}

void require(cudaError_t status) { require(status == cudaSuccess, cudaGetErrorString(status)); }

/// Median microseconds of each action. They take turns, so that a drift of the clocks favours none.
std::vector<double> medians(const std::vector<std::function<void()>>& actions) {
    std::vector<std::vector<double>> times(actions.size());
    for (int round = 0; round < rounds; ++round) {
        for (std::size_t k = 0; k < actions.size(); ++k) {
            const auto start = std::chrono::steady_clock::now();
            actions[k]();
            times[k].push_back(
                std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
        }
    }
    std::vector<double> middle;
    for (std::vector<double>& series : times) {
        std::sort(series.begin(), series.end());
        middle.push_back(series[rounds / 2]);
    }
    return middle;
}

struct Chain {
    Stream stream;
    float* values = nullptr;

    Chain() { require(cudaMalloc(&values, samples * sizeof(float))); }
    ~Chain() { cudaFree(values); }
    Chain(const Chain&) = delete;
    Chain& operator=(const Chain&) = delete;

    void enqueue(int count) const {
        for (int k = 0; k < count; ++k) addOne<<<samples / block, block, 0, stream.cuda()>>>(values, samples);
    }

    CapturedGraph capture(int count) const {
        StreamCapturer capturer(stream);
        capturer.begin();
        enqueue(count);
        return capturer.end();
    }

    /// A node for each kernel.
    Launcher launcher(const Sizing& sizing) const {
        Graph graph;
        graph.stream(stream);
        for (int k = 0; k < kernels; ++k) graph.addNode(capture(1), {}, sizing);
        return graph.launcher();
    }

    void verify(const std::function<void()>& replay, int size) const {
        std::vector<float> host(samples);
        require(cudaMemsetAsync(values, 0, samples * sizeof(float), stream.cuda()));
        replay();
        require(cudaMemcpy(host.data(), values, samples * sizeof(float), cudaMemcpyDeviceToHost));
        for (int i = 0; i < samples; ++i) require(host[i] == (i < size ? kernels : 0), "a replay gave a wrong result");
    }
};

std::function<void()> replayOf(const Launcher& launcher) {
    return [&] {
        launcher.launch();
        launcher.synchronize();
    };
}

void timeReplay(const Chain& chain, cudaGraphExec_t raw) {
    const Launcher launcher = chain.launcher(Sizing::perThread());
    const auto rawReplay = [&] {
        require(cudaGraphLaunch(raw, chain.stream.cuda()));
        require(cudaStreamSynchronize(chain.stream.cuda()));
    };
    const auto oneByOne = [&] {
        chain.enqueue(kernels);
        require(cudaStreamSynchronize(chain.stream.cuda()));
    };
    const std::vector<std::function<void()>> replays{replayOf(launcher), rawReplay, oneByOne};
    for (const auto& replay : replays) chain.verify(replay, samples);
    const std::vector<double> us = medians({replays[0], replays[1]});
    std::printf(
        "| Replay | %.1f µs, %.3f times the baseline | raw CUDA graph %.1f µs (one by one %.0f µs) "
        "| at most 1.03 times |\n",
        us[0], us[0] / us[1], us[1], medians({oneByOne})[0]);
}

void timeResizing(const Chain& chain, cudaGraph_t graph, cudaGraphExec_t raw) {
    Launcher byGrid = chain.launcher(Sizing::perThread());
    Launcher byCount = chain.launcher(Sizing::countArgument(1));
    byGrid.setLogicalSize(samples - block);
    chain.verify(replayOf(byGrid), samples - block);
    byCount.setLogicalSize(samples - 1);
    chain.verify(replayOf(byCount), samples - 1);

    std::vector<cudaGraphNode_t> nodes(kernels);
    std::size_t count = kernels;
    cudaKernelNodeParams node{};
    require(cudaGraphGetNodes(graph, nodes.data(), &count));
    require(cudaGraphKernelNodeGetParams(nodes[0], &node));

    int size = samples;
    const auto patchRaw = [&] {
        size = size == samples ? samples / 2 : samples;
        node.gridDim.x = size / block;
        for (cudaGraphNode_t each : nodes) require(cudaGraphExecKernelNodeSetParams(raw, each, &node));
    };
    const std::vector<double> us =
        medians({patchRaw, [&] { byGrid.setLogicalSize(size); }, [&] { byCount.setLogicalSize(size); },
                 [&] { byGrid.setLogicalSize(size - 1); }});
    const auto row = [&](const char* name, double ours) {
        std::printf("| `setLogicalSize`, %s | %.3f µs a kernel | raw patch %.3f µs a kernel | at most 1 µs |\n", name,
                    ours / kernels, us[0] / kernels);
    };
    row("grid", us[1]);
    row("grid and count", us[2]);
    std::printf("| `setLogicalSize`, no kernel changes | %.3f µs a kernel | | no driver call |\n", us[3] / kernels);
}

}  // namespace

int main() try {
    const Chain chain;
    cudaDeviceProp gpu{};
    require(cudaGetDeviceProperties(&gpu, 0));
    const CapturedGraph graph = chain.capture(kernels);
    cudaGraphExec_t raw = nullptr;
    require(cudaGraphInstantiate(&raw, graph.cuda(), 0));

    std::printf("Chain of %d kernels on %d floats, %s, medians of %d\n\n", kernels, samples, gpu.name, rounds);
    std::puts("| Case | EAGLE | Baseline | Target |\n|---|---|---|---|");
    timeReplay(chain, raw);
    timeResizing(chain, graph.cuda(), raw);
    cudaGraphExecDestroy(raw);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
