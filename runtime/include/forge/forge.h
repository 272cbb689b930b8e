// libforge: compiles NVVM IR for AMD GPUs, and launches it.
//
// Every function is thread-safe, and none prints or ends the process. Handles
// may be destroyed in any order, and destroying null does nothing. A returned
// string lives as long as the handle that it came from. Later releases only add
// functions, options and enumerators.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_FORGE_H
#define FORGE_FORGE_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using): this is C.

typedef enum ForgeStatus {
  ForgeSuccess = 0,
  /// A null or out-of-range argument, or an unknown option.
  ForgeInvalidValue = 1,
  /// The input is not a valid module of NVVM IR.
  ForgeInvalidInput = 2,
  /// No kernel or variable has that name.
  ForgeNotFound = 3,
  /// The kernel cannot be compiled. The message lists each reason.
  ForgeCompileFailed = 4,
  ForgeNoDevice = 5,
  ForgeOutOfMemory = 6,
  /// The grid, the block or the shared memory exceeds a limit.
  ForgeInvalidLaunch = 7,
  /// A running kernel faulted, trapped or failed an assertion.
  ForgeKernelFailed = 8,
} ForgeStatus;

/// Such as "0.1.0".
const char *forgeVersion(void);

/// Why this thread's latest failed call failed. It lives until the next does.
const char *forgeLastError(void);

//===--- Modules ----------------------------------------------------------===//

typedef struct ForgeModule ForgeModule;

/// Copies NVVM IR, as text or bitcode. \p Name appears in messages, and may be
/// null.
ForgeStatus forgeModuleCreate(const void *IR, size_t Bytes, const char *Name,
                              ForgeModule **Result);
void forgeModuleDestroy(ForgeModule *Module);

/// The mangled name of a kernel, or null past the last one.
const char *forgeModuleKernel(const ForgeModule *Module, size_t Index);

//===--- Compiling, without a device --------------------------------------===//

typedef struct ForgeCode ForgeCode;

/// Compiles a kernel, given by its mangled or plain name. \p Options ends with
/// null, and needs a target: {"--arch=gfx942", "--block=128,4", NULL}.
ForgeStatus forgeCompile(const ForgeModule *Module, const char *Kernel,
                         const char *const *Options, ForgeCode **Result);
void forgeCodeDestroy(ForgeCode *Code);

/// The code object, as hipModuleLoadData takes it. \p Bytes may be null.
const void *forgeCodeObject(const ForgeCode *Code, size_t *Bytes);

typedef enum ForgeCodeText {
  /// The name to give hipModuleGetFunction.
  ForgeCodeSymbol = 0,
  /// Warnings and remarks, as a compiler prints them.
  ForgeCodeLog = 1,
  /// "native", "packed" or "wide".
  ForgeCodeMapping = 2,
  /// The matrix instructions in use, with commas between them.
  ForgeCodeMatrixInstructions = 3,
} ForgeCodeText;

/// \p Which is a ForgeCodeText. Null for one that this release does not have.
const char *forgeCodeText(const ForgeCode *Code, unsigned Which);

typedef enum ForgeCodeNumber {
  /// The largest block, in CUDA threads.
  ForgeCodeMaxThreads = 0,
  /// Arguments that follow the kernel's own. Only forgeLaunch can supply them.
  ForgeCodeHiddenArguments = 1,
  ForgeCodeStaticSharedBytes = 2,
  ForgeCodeScratchBytes = 3,
  ForgeCodeVectorRegisters = 4,
  ForgeCodeScalarRegisters = 5,
  ForgeCodeSpilledRegisters = 6,
} ForgeCodeNumber;

/// \p Which is a ForgeCodeNumber. -1 for one that this release does not have.
int64_t forgeCodeNumber(const ForgeCode *Code, unsigned Which);

typedef struct ForgeDim3 {
  unsigned X, Y, Z;
} ForgeDim3;

/// The block to give hipModuleLaunchKernel for this CUDA block. The grid stays
/// as it is.
ForgeStatus forgeCodeHardwareBlock(const ForgeCode *Code, ForgeDim3 Block,
                                   ForgeDim3 *Result);

//===--- Devices ----------------------------------------------------------===//

typedef struct ForgeDevice ForgeDevice;

/// Opens "hip:0" or "sim:gfx942". Null opens what FORGE_DEVICE names, or else
/// the first AMD GPU, or else the simulator.
ForgeStatus forgeDeviceOpen(const char *Name, ForgeDevice **Result);
void forgeDeviceClose(ForgeDevice *Device);

/// As --arch takes it.
const char *forgeDeviceArch(const ForgeDevice *Device);
int forgeDeviceIsSimulator(const ForgeDevice *Device);

// Memory for hosts that do not call HIP themselves, and for the simulator. On a
// GPU, kernels take the host's own hipMalloc memory just as well.
ForgeStatus forgeAllocate(ForgeDevice *Device, size_t Bytes, void **Result);
ForgeStatus forgeFree(ForgeDevice *Device, void *Address);
/// Either side may be host or device memory. It returns when the copy is done.
ForgeStatus forgeCopy(ForgeDevice *Device, void *To, const void *From,
                      size_t Bytes, void *Stream);

/// Waits for a stream, and reports its kernels' faults. What they printed goes
/// to \p Printed, unless that is null. A trap or a failed assertion cancels the
/// device's launches and copies until this has reported it.
ForgeStatus forgeSynchronize(ForgeDevice *Device, void *Stream, FILE *Printed);

//===--- Launching --------------------------------------------------------===//

/// A module on a device, with its own copy of the module's variables.
typedef struct ForgeProgram ForgeProgram;

/// \p Options is as for forgeCompile, or null. The device decides the target,
/// and each launch the block.
ForgeStatus forgeProgramCreate(ForgeDevice *Device, const ForgeModule *Module,
                               const char *const *Options,
                               ForgeProgram **Result);
/// Unloads the kernels and frees the variables. None may still be running.
void forgeProgramDestroy(ForgeProgram *Program);

typedef enum ForgeLaunchFlag {
  /// All blocks are resident at once, as grid.sync() needs.
  ForgeLaunchCooperative = 1,
} ForgeLaunchFlag;

/// As cudaLaunchKernel: \p Arguments points to each parameter's value, and
/// \p Stream is a hipStream_t or null. The first launch of a kernel with each
/// block shape compiles it.
ForgeStatus forgeLaunch(ForgeProgram *Program, const char *Kernel,
                        ForgeDim3 Grid, ForgeDim3 Block, void *const *Arguments,
                        size_t DynamicSharedBytes, void *Stream,
                        unsigned Flags);

/// The device address and size of a __device__ or __constant__ variable, by its
/// mangled name. \p Bytes may be null.
ForgeStatus forgeProgramVariable(ForgeProgram *Program, const char *Name,
                                 void **Address, size_t *Bytes);

// NOLINTEND(modernize-use-using)

#ifdef __cplusplus
}
#endif

#endif
