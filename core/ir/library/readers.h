#pragma once

// One function for each kind of library call, named by the rows of op/custom_calls.cc. Each may
// trust that the call takes and gives arrays, and nothing else.

#include "core/ir/library/library_call.h"

namespace hloscope::library {

using Read = absl::StatusOr<LibraryCall>;

// cublas.cc
Read Matmul(const HloInstruction& call);
Read MatmulF8(const HloInstruction& call);
Read CublasTriangularSolve(const HloInstruction& call);

// cudnn_convolution.cc
Read ConvolutionForward(const HloInstruction& call);
Read ConvolutionWithEpilogue(const HloInstruction& call);
Read ConvolutionInputGradient(const HloInstruction& call);
Read ConvolutionKernelGradient(const HloInstruction& call);

// cudnn_attention.cc
Read Attention(const HloInstruction& call);
Read AttentionGradients(const HloInstruction& call);

// normalization.cc
Read CudnnNorm(const HloInstruction& call);
Read OneDnnLayerNorm(const HloInstruction& call);
Read OneDnnSoftmax(const HloInstruction& call);

// onednn_products.cc
Read OneDnnMatmul(const HloInstruction& call);
Read OneDnnConvolution(const HloInstruction& call);

// selection.cc
Read TopK(const HloInstruction& call);
Read PartialReduce(const HloInstruction& call);
Read RadixSort(const HloInstruction& call);

// threefry.cc
Read Threefry(const HloInstruction& call);

// solvers.cc, by the names of LAPACK, whose conventions the GPU's solvers mostly share.
Read Trsm(const HloInstruction& call);
Read Potrf(const HloInstruction& call);
Read Getrf(const HloInstruction& call);
Read PivotsToPermutation(const HloInstruction& call);
Read Geqrf(const HloInstruction& call);
Read Orgqr(const HloInstruction& call);
Read Syevd(const HloInstruction& call);
Read Gesvd(const HloInstruction& call);
Read Gesvdj(const HloInstruction& call);
Read Geev(const HloInstruction& call);
Read Gtsv(const HloInstruction& call);

}  // namespace hloscope::library
