package io.arc4j.errorprone.internal.flow;

import static com.google.errorprone.util.ASTHelpers.getStartPosition;
import static com.google.errorprone.util.ASTHelpers.getType;
import static com.google.errorprone.util.ASTHelpers.isSubtype;
import static java.util.Objects.requireNonNull;

import com.google.errorprone.VisitorState;
import com.sun.source.tree.CatchTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.UnionTypeTree;
import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.internal.flow.Graph.Mark;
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
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.checkerframework.errorprone.dataflow.cfg.ControlFlowGraph;
import org.checkerframework.errorprone.dataflow.cfg.block.Block;
import org.checkerframework.errorprone.dataflow.cfg.block.ConditionalBlock;
import org.checkerframework.errorprone.dataflow.cfg.block.ExceptionBlock;
import org.checkerframework.errorprone.dataflow.cfg.block.SingleSuccessorBlock;
import org.checkerframework.errorprone.dataflow.cfg.node.MarkerNode;
import org.checkerframework.errorprone.dataflow.cfg.node.Node;
import org.jspecify.annotations.Nullable;

/** Carries a set of states through a body's control-flow graph, until no block sees a new one. */
public final class Flow {
  /** Past this many at one block, states are merged into what they have in common. */
  private static final int MAX_STATES = 64;

  /** What the nodes of a graph mean. */
  public interface Semantics {
    /** Gives each state that comes out of a node to {@code next}, or to {@code failed}. */
    void run(PathState known, Node node, Consumer<PathState> next, Consumer<PathState> failed);

    /** Gives the state to {@code next} once for each way that a branch can go. */
    void branch(PathState known, Node condition, BiConsumer<PathState, Boolean> next);

    /** Ends the body, by a return or an exception. */
    void exit(PathState known);
  }

  /** The states that have come to one block. */
  private static final class Arrivals {
    final Set<PathState> seen = new HashSet<>();
    final Map<List<Object>, PathState> merged = new HashMap<>();
    List<PathState> waiting = new ArrayList<>();
  }

  private final ControlFlowGraph graph;
  private final Semantics steps;
  private final VisitorState state;

  private final IdentityHashMap<Block, Arrivals> arrivals = new IdentityHashMap<>();
  private final IdentityHashMap<Block, Integer> ranks = new IdentityHashMap<>();
  private final TreeMap<Integer, Block> pending = new TreeMap<>();

  private Flow(ControlFlowGraph graph, Semantics steps, VisitorState state) {
    this.graph = graph;
    this.steps = steps;
    this.state = state;
  }

  public static void run(
      ControlFlowGraph graph, PathState start, Semantics steps, VisitorState state) {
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

  private void send(PathState known, @Nullable Block block) {
    if (block != null) {
      arrivals.computeIfAbsent(block, unused -> new Arrivals()).waiting.add(known);
      pending.put(requireNonNull(ranks.get(block)), block);
    }
  }

  private void visit(Block block) {
    List<PathState> states = takeNewStates(block);
    if (block.equals(graph.getRegularExitBlock())
        || block.equals(graph.getExceptionalExitBlock())) {
      states.forEach(steps::exit);
    } else if (block instanceof ConditionalBlock fork) {
      Node condition = requireNonNull(fork.getPredecessors().iterator().next().getLastNode());
      for (PathState known : states) {
        steps.branch(
            known,
            condition,
            (next, outcome) ->
                send(next, outcome ? fork.getThenSuccessor() : fork.getElseSuccessor()));
      }
    } else {
      for (Node node : block.getNodes()) {
        List<PathState> after = new ArrayList<>();
        for (PathState known : states) {
          steps.run(known, node, after::add, failed -> route(failed, block));
        }
        states = after.size() > 1 ? bounded(after) : after;
      }
      states.forEach(known -> send(known, ((SingleSuccessorBlock) block).getSuccessor()));
    }
  }

  /**
   * Only a block where paths meet can be reached twice by one state, so only that one remembers.
   */
  private List<PathState> takeNewStates(Block block) {
    Arrivals here = requireNonNull(arrivals.get(block));
    List<PathState> states = bounded(here.waiting);
    here.waiting = new ArrayList<>();
    if (block.getPredecessors().size() < 2) {
      return states;
    } else if (here.seen.size() < 4 * MAX_STATES) {
      return states.stream().filter(known -> here.seen.add(known.copy())).toList();
    }
    // From here on the block's states can only lose detail, and so a loop must come to rest.
    Map<List<Object>, PathState> changed = new LinkedHashMap<>();
    for (PathState known : states) {
      PathState before = here.merged.get(known.route());
      PathState after = (before == null ? known : before).copy();
      after.keepCommon(known);
      if (!after.equals(before)) {
        here.merged.put(known.route(), after);
        changed.put(known.route(), after.copy());
      }
    }
    return List.copyOf(changed.values());
  }

  private List<PathState> bounded(List<PathState> states) {
    Set<PathState> distinct = new LinkedHashSet<>(states);
    if (distinct.size() <= MAX_STATES) {
      return new ArrayList<>(distinct);
    }
    Map<List<Object>, PathState> merged = new LinkedHashMap<>();
    for (PathState known : new ArrayList<>(distinct)) {
      merged.computeIfAbsent(known.route(), unused -> known.copy()).keepCommon(known);
    }
    return new ArrayList<>(merged.values());
  }

  /**
   * Sends a state to each catch that may take its exception. The graph alone would not do, because
   * it forgets an exception's type in a finally block.
   */
  private void route(PathState known, Block from) {
    if (!(from instanceof ExceptionBlock thrower)) {
      return;
    }
    Type thrown = requireNonNull(known.thrown);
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
          send(known, block);
          return;
        } else if (isSubtype(getType(caught), thrown, state)) {
          send(known.copy(), block);
        }
      }
    }
    send(known, otherwise);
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
