// A thread's stack of calls as plain data in its private memory. The hardware's
// stack pointer belongs to the wave, so with it no lane can return or yield
// before the others.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_ABI_CALLSTACK_H
#define FORGE_PASSES_ABI_CALLSTACK_H

#include "llvm/IR/IRBuilder.h"

namespace forge {

/// A frame starts with a header: the site to return to, the caller's frame, the
/// arguments and the result. Its local variables follow.
class CallStack {
public:
  /// Site numbers where the thread goes on. Frame and Top are offsets in bytes.
  enum Register { Site, Frame, Top, RegisterCount };

  /// Takes half of the private memory that \p Kernel has left.
  CallStack(llvm::Function &Kernel, llvm::Align Alignment);

  /// What a function must be passed to work on this stack.
  llvm::ArrayRef<llvm::Value *> state() const { return State; }
  /// The same stack in \p F, whose parameters are the state.
  CallStack within(llvm::Function &F) const;

  llvm::Value *get(llvm::IRBuilder<> &B, Register Which) const;
  void set(llvm::IRBuilder<> &B, Register Which, llvm::Value *To) const;
  llvm::Value *addressOf(llvm::IRBuilder<> &B, Register Which) const;

  /// Returns the address of \p Bytes more, or traps if there is no room.
  llvm::Value *allocate(llvm::IRBuilder<> &B, llvm::Value *Bytes) const;
  llvm::Value *saveTop(llvm::IRBuilder<> &B) const { return addressOf(B, Top); }
  void restoreTop(llvm::IRBuilder<> &B, llvm::Value *Saved) const;

  /// Makes the callee's frame the current one, and \p Entry the site.
  void push(llvm::IRBuilder<> &B, llvm::CallInst &Call, unsigned Entry,
            unsigned ReturnSite) const;
  /// \p Result is null if \p Callee has none.
  void pop(llvm::IRBuilder<> &B, const llvm::Function &Callee,
           llvm::Value *Result) const;
  /// From the frame that was just popped.
  llvm::Value *loadResult(llvm::IRBuilder<> &B,
                          const llvm::Function &Callee) const;
  llvm::Value *loadArgument(llvm::IRBuilder<> &B,
                            const llvm::Argument &Parameter) const;
  /// Where a frame's local variables start.
  uint64_t headerBytes(const llvm::Function &Callee) const;

private:
  enum { Base, Limit, Registers };

  llvm::Value *State[3];
  /// Of every frame, and of whatever else is allocated.
  llvm::Align Alignment;
};

} // namespace forge

#endif
