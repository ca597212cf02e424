/* A kernel for the tests: out[i] = in[i] * in[i] + addend. */
#ifndef WEFT_TEST_SAMPLE_H
#define WEFT_TEST_SAMPLE_H

typedef struct sample {
    float *out;
    const float *in;
    float addend;
    unsigned count;
} sample_t;

#define SAMPLE_SOURCE                                                                 \
    "struct sample { float *out; const float *in; float addend; unsigned count; };\n" \
    "extern \"C\" __global__ void square_and_add(sample task) {\n"                    \
    "    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;\n"                       \
    "    if (i < task.count) task.out[i] = task.in[i] * task.in[i] + task.addend;\n"  \
    "}\n"

void fake_kernel_square_and_add(void *argument, unsigned blocks, unsigned threads);
void fake_kernel_do_nothing(void *argument, unsigned blocks, unsigned threads);

#endif
