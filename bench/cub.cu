// The CUB rows beside the `primitives` section, which builds and runs this. Usage: cub LENGTH...
//
// Each line is a row's name, a tab and its median in milliseconds. A time runs from the call until the
// result is on the host and the device is idle. CUB's scratch memory is allocated beforehand.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cub/cub.cuh>
#include <vector>

using Clock = std::chrono::steady_clock;

const int RUNS = 51;

__device__ unsigned long long noise(unsigned long long index) {
    unsigned long long mixed = (index + 1) * 0x9e3779b97f4a7c15ull;
    mixed = (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9ull;
    return mixed ^ mixed >> 32;
}

__global__ void fill(float* floats, unsigned long long* words, size_t length) {
    size_t index = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (index < length) floats[index] = (noise(index) >> 40) / 16777216.0f;
    if (index < length / 2) words[index] = noise(index);
}

struct AboveHalf {
    __device__ bool operator()(float value) const { return value > 0.5f; }
};

template <class Work>
void row(const char* name, size_t length, Work work) {
    std::vector<double> times;
    for (int run = 0; run <= RUNS; run++) {
        cudaDeviceSynchronize();
        auto started = Clock::now();
        work();
        cudaDeviceSynchronize();
        if (run > 0) times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - started).count());
    }
    std::sort(times.begin(), times.end());
    printf("%s, 2^%d\t%f\n", name, int(std::log2(length)), times[RUNS / 2]);
}

template <class T>
T* allocate(size_t length) {
    T* memory = nullptr;
    cudaMalloc(&memory, length * sizeof(T));
    return memory;
}

void rows(int length) {
    size_t bytes = 12 * size_t(length) + (1 << 24);
    auto scratch = allocate<char>(bytes);
    auto data = allocate<float>(length), out = allocate<float>(length);
    auto words = allocate<unsigned long long>(length / 2);
    auto values = allocate<unsigned>(length), sorted_values = allocate<unsigned>(length), counts = allocate<unsigned>(256);
    auto wide_out = reinterpret_cast<unsigned long long*>(out);
    fill<<<(length + 255) / 256, 256>>>(data, words, length);
    unsigned host[256];
    auto fetch = [&](void* from, size_t size) { cudaMemcpy(host, from, size, cudaMemcpyDeviceToHost); };

    row("sum", length, [&] { cub::DeviceReduce::Sum(scratch, bytes, data, out, length); fetch(out, 4); });
    row("scan", length, [&] { cub::DeviceScan::InclusiveSum(scratch, bytes, data, out, length); });
    row("select", length, [&] { cub::DeviceSelect::If(scratch, bytes, data, out, counts, length, AboveHalf()); fetch(counts, 4); });
    row("histogram", length, [&] {
        cub::DeviceHistogram::HistogramEven(scratch, bytes, data, counts, 257, 0.0f, 1.0f, length);
        fetch(counts, sizeof host);
    });
    row("sort", length, [&] { cub::DeviceRadixSort::SortKeys(scratch, bytes, data, out, length); });
    row("sort pairs", length, [&] { cub::DeviceRadixSort::SortPairs(scratch, bytes, data, out, values, sorted_values, length); });
    row("sort u64", length / 2, [&] { cub::DeviceRadixSort::SortKeys(scratch, bytes, words, wide_out, length / 2); });
    row("scan u64", length / 2, [&] { cub::DeviceScan::InclusiveSum(scratch, bytes, words, wide_out, length / 2); });
    for (void* memory : {(void*)scratch, (void*)data, (void*)out, (void*)words, (void*)values, (void*)sorted_values, (void*)counts}) {
        cudaFree(memory);
    }
}

int main(int count, char** arguments) {
    for (int index = 1; index < count; index++) rows(atoi(arguments[index]));
    return cudaGetLastError() != cudaSuccess;
}
