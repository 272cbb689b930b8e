// What Caches.hip and CachesTest.cpp share.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_TEST_UNIT_SIM_KERNELS_MESSAGE_H
#define FORGE_TEST_UNIT_SIM_KERNELS_MESSAGE_H

/// Each word is in a cache line of its own.
struct Message {
  alignas(128) unsigned Data;
  alignas(128) unsigned Ready;
  alignas(128) unsigned Sent;
  alignas(128) unsigned Received;
};

/// How a sender and a receiver depart from a release and an acquire.
enum Departures : unsigned {
  NoWriteBack = 1,
  NoWait = 2,
  NoInvalidate = 4,
  /// It has the scope of a block.
  NarrowInvalidate = 8,
  ScalarLoad = 16,
  /// These have the scope of the device.
  ScopedStore = 32,
  ScopedLoad = 64,
  NarrowLoad = 128,
  /// Both sides add 1 to the data.
  DeviceAtomics = 256,
  BlockAtomics = 512,
};

#endif
