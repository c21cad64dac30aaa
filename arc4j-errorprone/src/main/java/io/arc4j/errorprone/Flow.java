package io.arc4j.errorprone;

import static com.google.errorprone.util.ASTHelpers.getStartPosition;
import static com.google.errorprone.util.ASTHelpers.getType;
import static com.google.errorprone.util.ASTHelpers.isSubtype;
import static java.util.Objects.requireNonNull;

import com.google.errorprone.VisitorState;
import com.sun.source.tree.CatchTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.UnionTypeTree;
import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.Graph.Mark;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.checkerframework.errorprone.dataflow.cfg.ControlFlowGraph;
import org.checkerframework.errorprone.dataflow.cfg.block.Block;
import org.checkerframework.errorprone.dataflow.cfg.block.ConditionalBlock;
import org.checkerframework.errorprone.dataflow.cfg.block.ExceptionBlock;
import org.checkerframework.errorprone.dataflow.cfg.block.SingleSuccessorBlock;
import org.checkerframework.errorprone.dataflow.cfg.node.MarkerNode;
import org.checkerframework.errorprone.dataflow.cfg.node.Node;
import org.jspecify.annotations.Nullable;

/** Carries a set of worlds through a body's control-flow graph, until no block sees a new one. */
final class Flow {
  /** Past this many at one block, worlds are merged into what they have in common. */
  private static final int MAX_WORLDS = 64;

  /** The worlds that have come to one block. */
  private static final class Arrivals {
    final Set<World> seen = new HashSet<>();
    final Map<List<Object>, World> merged = new HashMap<>();
    List<World> waiting = new ArrayList<>();
  }

  private final ControlFlowGraph graph;
  private final Steps steps;
  private final VisitorState state;

  private final IdentityHashMap<Block, Arrivals> arrivals = new IdentityHashMap<>();
  private final IdentityHashMap<Block, Integer> ranks = new IdentityHashMap<>();
  private final TreeMap<Integer, Block> pending = new TreeMap<>();

  private Flow(ControlFlowGraph graph, Steps steps, VisitorState state) {
    this.graph = graph;
    this.steps = steps;
    this.state = state;
  }

  static void run(ControlFlowGraph graph, World start, Steps steps, VisitorState state) {
    var flow = new Flow(graph, steps, state);
    flow.rankBlocks();
    flow.send(start, graph.getEntryBlock());
    while (!flow.pending.isEmpty()) {
      flow.visit(flow.pending.pollFirstEntry().getValue());
    }
  }

  /** Reverse postorder: outside a loop, a block is visited once, after all that lead to it. */
  private void rankBlocks() {
    Deque<Block> path = new ArrayDeque<>(List.of(graph.getEntryBlock()));
    Set<Block> entered = Collections.newSetFromMap(new IdentityHashMap<>());
    while (!path.isEmpty()) {
      Block block = path.element();
      if (entered.add(block)) {
        block.getSuccessors().stream().filter(it -> !entered.contains(it)).forEach(path::push);
      } else {
        ranks.putIfAbsent(path.pop(), -ranks.size());
      }
    }
  }

  private void send(World world, @Nullable Block block) {
    if (block != null) {
      arrivals.computeIfAbsent(block, unused -> new Arrivals()).waiting.add(world);
      pending.put(requireNonNull(ranks.get(block)), block);
    }
  }

  private void visit(Block block) {
    List<World> worlds = takeNewWorlds(block);
    if (block.equals(graph.getRegularExitBlock())
        || block.equals(graph.getExceptionalExitBlock())) {
      worlds.forEach(steps::exit);
    } else if (block instanceof ConditionalBlock fork) {
      Node condition = requireNonNull(fork.getPredecessors().iterator().next().getLastNode());
      for (World world : worlds) {
        steps.conditions.branch(
            world,
            condition,
            (next, outcome) ->
                send(next, outcome ? fork.getThenSuccessor() : fork.getElseSuccessor()));
      }
    } else {
      for (Node node : block.getNodes()) {
        List<World> after = new ArrayList<>();
        for (World world : worlds) {
          steps.run(world, node, after::add, failed -> route(failed, block));
        }
        worlds = after.size() > 1 ? bounded(after) : after;
      }
      worlds.forEach(world -> send(world, ((SingleSuccessorBlock) block).getSuccessor()));
    }
  }

  /**
   * Only a block where paths meet can be reached twice by one world, so only that one remembers.
   */
  private List<World> takeNewWorlds(Block block) {
    Arrivals here = requireNonNull(arrivals.get(block));
    List<World> worlds = bounded(here.waiting);
    here.waiting = new ArrayList<>();
    if (block.getPredecessors().size() < 2) {
      return worlds;
    } else if (here.seen.size() < 4 * MAX_WORLDS) {
      return worlds.stream().filter(world -> here.seen.add(world.copy())).toList();
    }
    // From here on the block's worlds can only lose detail, and so a loop must come to rest.
    Map<List<Object>, World> changed = new LinkedHashMap<>();
    for (World world : worlds) {
      World before = here.merged.get(world.route());
      World after = (before == null ? world : before).copy();
      after.keepCommon(world);
      if (!after.equals(before)) {
        here.merged.put(world.route(), after);
        changed.put(world.route(), after.copy());
      }
    }
    return List.copyOf(changed.values());
  }

  private List<World> bounded(List<World> worlds) {
    Set<World> distinct = new LinkedHashSet<>(worlds);
    if (distinct.size() <= MAX_WORLDS) {
      return new ArrayList<>(distinct);
    }
    Map<List<Object>, World> merged = new LinkedHashMap<>();
    for (World world : new ArrayList<>(distinct)) {
      merged.computeIfAbsent(world.route(), unused -> world.copy()).keepCommon(world);
    }
    return new ArrayList<>(merged.values());
  }

  /**
   * Sends a world to each catch that may take its exception. The graph alone would not do, because
   * it forgets an exception's type in a finally block.
   */
  private void route(World world, Block from) {
    if (!(from instanceof ExceptionBlock thrower)) {
      return;
    }
    Type thrown = requireNonNull(world.thrown);
    TreeMap<Integer, Block> catches = new TreeMap<>(); // An inner try's come first.
    Block otherwise = null;
    for (Set<Block> successors : thrower.getExceptionalSuccessors().values()) {
      for (Block successor : successors) {
        CatchTree handler = handlerIn(successor);
        if (handler == null) {
          otherwise = successor;
        } else {
          catches.put(getStartPosition(handler), successor);
        }
      }
    }
    for (Block block : catches.values()) {
      Tree declared = requireNonNull(handlerIn(block)).getParameter().getType();
      for (Tree caught :
          declared instanceof UnionTypeTree it ? it.getTypeAlternatives() : List.of(declared)) {
        if (isSubtype(thrown, getType(caught), state)) {
          send(world, block);
          return;
        } else if (isSubtype(getType(caught), thrown, state)) {
          send(world.copy(), block);
        }
      }
    }
    send(world, otherwise);
  }

  private static @Nullable CatchTree handlerIn(Block block) {
    for (Node node : block.getNodes()) {
      if (node instanceof Mark mark) {
        return mark.at instanceof CatchTree handler ? handler : null;
      } else if (!(node instanceof MarkerNode)) {
        break;
      }
    }
    return null;
  }
}
