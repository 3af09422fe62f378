// Lanes share the trips of a thread's loops, and every result keeps its bits.
// ON A GPU: -I %S/../splitting/Inputs
// RUN: %build
// RUN: %run-off %t > %t.generic
// RUN: env HONE_SPECIALIZE_DATA=off HONE_FORM=spread4 %watched %t | diff %t.generic -
// RUN: %forms | FileCheck %s -DFORM=spread4
// RUN: FileCheck %s --check-prefix=LOG < %t.log
// RUN: env HONE_SPECIALIZE_DATA=off HONE_FORM=spread32 %run-eager %t | diff %t.generic -
// RUN: %forms | FileCheck %s -DFORM=spread32
// RUN: env HONE_SPECIALIZE_DATA=off HONE_FORM=spread8+prefetch %run-eager %t | diff %t.generic -
// RUN: env HONE_SPECIALIZE_DATA=off HONE_FORM=merge_x2+spread2 %run-eager %t | diff %t.generic -

// Asynchronous copies run several trips ahead of the same loops.
// RUN: env HONE_SPECIALIZE_DATA=off HONE_FORM=unroll_less+ahead %watched %t | diff %t.generic -
// RUN: %forms | FileCheck %s --check-prefix=AHEAD
// RUN: cat %t.dump/*dotProduct*ahead.ptx | FileCheck %s --check-prefix=COPIES
// AHEAD: dotProduct: unroll_less_ahead=1@
// AHEAD: firstHit: {{(plain|unroll_less)}}=1@
// AHEAD: guarded: unroll_less_ahead=1@
// AHEAD: summed: unroll_less_ahead=1@
// COPIES: cp.async.ca.shared.global
// COPIES: cp.async.wait_group

// CHECK: bothWays: [[FORM]]=1@
// CHECK: counts: [[FORM]]=1@
// CHECK: dotProduct: [[FORM]]=1@
// CHECK: filters: [[FORM]]=1@
// CHECK: firstHit: [[FORM]]=1@
// CHECK: inPlace: [[FORM]]=1@
// CHECK: nearest: [[FORM]]=1@
// CHECK: ownArray: [[FORM]]=1@
// CHECK: prefixes: [[FORM]]=1@
// CHECK: shifted: [[FORM]]=1@
// CHECK: sparse: [[FORM]]=1@
// CHECK: twoPasses: [[FORM]]=1@
// CHECK: untilFull: [[FORM]]=1@
// CHECK: waves: [[FORM]]=1@

// LOG: timed{{.*}}no form 'spread4': it reads the clock
// LOG: chained{{.*}}no form 'spread4': most of each trip waits for the trip before
// LOG: neighbours{{.*}}no form 'spread4': a thread may read what another writes
// LOG: summed{{.*}}no form 'spread4': another order of its floating-point atomics
// LOG: pastTheEnd{{.*}}the bound of a search lies outside its allocation
#include "arms.h"

constexpr int rows = 70, width = 203, size = rows * width;

#define KERNEL(name) __global__ void name(const float *in, const int *keys, float *out, int n, int w)
#define ROW                                                                                                  \
  const int i = (blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;                          \
  if (i >= n)                                                                                                \
    return;                                                                                                  \
  const float *row = in + i * w

KERNEL(dotProduct) {
  ROW;
  for (int j = 0; j < w; ++j)
    out[i] += row[j] * in[j];
}

KERNEL(counts) {
  ROW;
  int over = 5, least = 1 << 30;
  unsigned long long bits = i;
  for (int j = 0; j < w; ++j) {
    if (row[j] > 0.5f)
      over -= keys[j];
    least = min(least, keys[i * w + j]);
    bits ^= static_cast<unsigned long long>(keys[j]) << (j & 31);
  }
  out[i] = over + least + static_cast<int>(bits % 1009);
}

KERNEL(nearest) {
  ROW;
  float best = 9;
  int where = -1;
  for (int j = w - 1; j >= 0; --j)
    if (const float distance = sqrtf(fabsf(row[j] - in[j] / 3)); distance < best)
      best = distance, where = j;
  out[i] = best + where;
}

// The slow path of sinf has a local array.
KERNEL(waves) {
  ROW;
  float sum = 0;
  for (int j = 0; j < w; ++j)
    sum += sinf(row[j] * (j % 50 ? 3.0f : 3e7f));
  out[i] = sum;
}

KERNEL(sparse) {
  ROW;
  float sum = 0;
  for (int j = keys[i] % 9; j < keys[i + 1] % w; ++j)
    sum += row[j] * in[keys[j] % w];
  out[i] = sum;
}

KERNEL(twoPasses) {
  ROW;
  float sum = 0;
  for (int j = 0; j < w; ++j)
    sum += out[i * w + j] = expf(row[j]);
  for (int j = 0; j < w; ++j)
    out[i * w + j] /= sum;
  out[i * w] += out[i * w + w - 1];
}

KERNEL(inPlace) {
  ROW;
  for (int j = 0; j < w; ++j)
    out[i * w + j] = out[i * w + j] * 3 + row[j];
}

KERNEL(prefixes) {
  ROW;
  float sum = 0;
  for (int j = 0; j < w; ++j)
    out[i * w + j] = sum = sum * 0.9f + expf(row[j]);
}

// Each trip reads what the one before has stored.
KERNEL(shifted) {
  ROW;
  for (int j = 2; j < w; ++j)
    out[i * w + j] = out[i * w + j - 2] * 0.5f + expf(row[j]) / (1 + row[j - 1]);
}

KERNEL(filters) {
  ROW;
  float last = 0;
  for (float *value = out + i * w; value < out + (i + 1) * w; ++value)
    *value = last = sqrtf(*value) + 0.5f * last;
}

KERNEL(ownArray) {
  ROW;
  float bins[8] = {};
  for (int j = 0; j < w; ++j)
    bins[keys[j] & 7] += expf(row[j]) / (1 + row[j]);
  out[i] = bins[i & 7];
}

KERNEL(firstHit) {
  ROW;
  for (int j = 0; j < w; ++j)
    if (keys[j] % 97 == i && row[j] > 0.1f) {
      out[i] = j;
      return;
    }
  out[i] = -1;
}

KERNEL(bothWays) {
  ROW;
  int j = 0;
  float last = 0;
  for (; j < w; ++j) {
    if (last = row[j]; last > 0.995f)
      break;
    if (keys[j] % 173 == i)
      return;
  }
  out[i] = j + last;
}

KERNEL(untilFull) {
  ROW;
  float sum = 0;
  int j = 0;
  for (; j < w && sum < 3 * i; ++j)
    sum += expf(row[j]);
  out[i] = sum + j;
}

KERNEL(guarded) {
  ROW;
  float sum = 0;
  for (int j = 0; j < w; ++j)
    if (j < 3 * i)
      sum += row[j];
  out[i] = sum;
}

KERNEL(timed) {
  ROW;
  float sum = 0;
  for (int j = 0; j < w; ++j)
    sum += row[j];
  out[i] = clock64() < 0 ? 0 : sum;
}

KERNEL(chained) {
  ROW;
  float x = *row;
  for (int j = 0; j < w; ++j)
    x = sqrtf(x + 1);
  out[i] = x;
}

KERNEL(neighbours) {
  ROW;
  float sum = 0;
  for (int j = 0; j < w; ++j)
    sum += row[j];
  out[i] = w < 0 || keys[0] < 0 ? out[i + 1] : sum;
}

KERNEL(summed) {
  ROW;
  float sum = 0;
  for (int j = 0; j < w; ++j)
    sum += row[j] > 0.5f;
  atomicAdd(out, sum);
}

// It counts on a hit, as its bound is far too large.
KERNEL(pastTheEnd) {
  ROW;
  int j = 0;
  while (j < 1000 * w && row[j] < 0.9f)
    ++j;
  out[i] = j;
}

int main() {
  std::vector<float> reals(size);
  std::vector<int> keys(size);
  for (unsigned k = 0; k < size; ++k) {
    keys[k] = (k * 2654435761U >> 11) % 1000;
    reals[k] = (k * k * 40503U >> 7) % 1000 / 1000.0f;
  }
  reals.back() = 1;
  const float *in = upload(reals);
  const int *onDevice = upload(keys);
  for (const auto kernel : {dotProduct, counts,  nearest, waves,      sparse,   twoPasses, inPlace,
                            prefixes,   shifted, filters, ownArray,   firstHit, bothWays,  untilFull,
                            guarded,    timed,   chained, neighbours, summed,   pastTheEnd}) {
    float *out = upload(counting<float>(size));
    kernel<<<2, dim3(14, 3)>>>(in, onDevice, out, rows, width);
    printDigest("out", out, size);
  }
}
