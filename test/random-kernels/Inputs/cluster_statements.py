"""Statements of a cluster of both blocks. Each is outside all branches, and ends
with the cluster's barrier, so that no block leaves while its peer needs it."""

import bulk_statements
import thread_statements
from tensor_statements import MAPS, Tensors
from writer import OWN_WORDS, Region, Writer

MAIL_WORDS = 64


class Cluster:
    def __init__(self, k: Writer, tensors: Tensors) -> None:
        self.k, self.tensors = k, tensors
        k.declarations += [
            f"__shared__ __align__(16) unsigned mail[{2 * MAIL_WORDS}];",
            "unsigned peer = clusterRank() ^ 1;",
        ]
        k.used["static"] += 2 * MAIL_WORDS

    def barrier(self) -> None:
        self.k.emit("clusterArrive();")
        if self.k.chance(0.4):
            thread_statements.integers(self.k)
        self.k.emit("clusterWait();")

    def word_of(self, rank: str, region: Region, number: int, thread: str) -> str:
        return f"*inBlock(&{region.word(number, self.k.let(thread))}, {rank})"

    def exchange(self) -> None:
        """Threads may have exited, and the barrier does not wait for them."""
        k = self.k
        regions = [region for region in k.regions if region.is_shared]
        self.barrier()
        if not regions or not k.live_below:
            return
        region, number = k.pick(*regions), k.below(OWN_WORDS)
        rank = k.pick("peer", "peer", "t % 2")
        if k.chance(0.5):
            k.mix(self.word_of(rank, region, number, f"t * 5 % {k.live_below}"))
        else:
            other = self.word_of(rank, region, number, f"t / 2 % {k.live_below}")
            k.emit(f"atomic{k.pick('Add', 'Xor', 'Max')}(&{other}, {k.integer()});")
        self.barrier()

    def signal(self) -> None:
        """Each thread writes to its peer, and arrives at the peer's mbarrier."""
        k = self.k
        self.barrier()
        k.emit(
            f"if (t < {MAIL_WORDS}) *inBlock(mail + t, peer) = {k.integer()};",
            "arriveInBlock(&byAll, peer);",
            "waitForCluster(&byAll, byAllPhase++ % 2);",
        )
        k.mix(f"mail[t * 3 % {min(MAIL_WORDS, k.threads)}]")
        self.barrier()

    def receive(self, size: int, copy: str) -> None:
        k = self.k
        k.emit("fenceProxies();")
        self.barrier()
        k.emit(
            f"if ({bulk_statements.one_thread(k)}) arriveExpecting(&byOne, {size});",
            copy,
            "waitForCluster(&byOne, byOnePhase++ % 2);",
        )

    def send(self) -> None:
        k, words = self.k, 4 * (1 + self.k.below(MAIL_WORDS // 4))
        with k.nested(f"for (unsigned n = t; n < {words}; n += {k.threads})"):
            k.emit(f"mail[n] = {k.integer()} + n;")
        operands = f"mail + {MAIL_WORDS}, mail, {4 * words}, &byOne, peer"
        thread = bulk_statements.one_thread(k)
        self.receive(4 * words, f"if ({thread}) bulkSend({operands});")
        k.mix(f"mail[{MAIL_WORDS} + t % {words}]")
        self.barrier()

    def multicast(self) -> None:
        k, tensors = self.k, self.tensors
        head = f"if (peer == {k.below(2)} && {bulk_statements.one_thread(k)})"
        if k.chance(0.4):
            words = 4 * (1 + k.below(MAIL_WORDS // 2))
            operands = f"mail, in + {4 * k.below(64)}, {4 * words}, &byOne"
            self.receive(4 * words, f"{head} bulkLoadToBoth({operands});")
            k.mix(f"mail[t % {words}]")
        else:
            number = k.below(MAPS - 1)
            tensor = tensors.maps[number]
            at, corner = tensors.place(tensor), tensors.corner(tensor, True)
            operands = f"{at}, {tensors.map(number)}, {corner}, &byOne"
            self.receive(tensor.box_bytes, f"{head} tensorLoadToBoth({operands});")
            tensors.read(at, tensor)
        self.barrier()

    def statement(self) -> None:
        k = self.k
        if k.has_exits:
            return self.exchange()
        chosen = k.pick(self.exchange, self.signal, self.send, *[self.multicast] * 2)
        if k.chance(0.7):
            return chosen()
        with k.loop(k.uniform_count()):
            chosen()
