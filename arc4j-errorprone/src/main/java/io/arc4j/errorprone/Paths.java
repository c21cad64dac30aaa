package io.arc4j.errorprone;

import com.sun.source.tree.Tree;
import com.sun.tools.javac.code.Type;
import java.io.Serial;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The worlds that reach the current point of a method, and those that are jumping elsewhere. */
final class Paths {
  // Past either, the rest of the method goes unchecked.
  private static final int MAX_WORLDS = 512;
  private static final int MAX_STEPS = 300_000;

  /** Ends the analysis of a method. */
  static final class TooComplex extends RuntimeException {
    @Serial private static final long serialVersionUID = 1;
  }

  /**
   * A way out of the code in hand. A return or a yield has its value on top of the stack.
   *
   * @param at the statement, or the call that throws
   * @param target the statement or expression that it leads to, for a break, continue or yield
   * @param thrown the type of the exception, for a throw
   */
  record Jump(Tree at, @Nullable Tree target, @Nullable Type thrown) implements World.Value {}

  record Jumping(Jump jump, World world) {}

  private List<World> here = new ArrayList<>(List.of(new World()));
  private final List<Jumping> jumping = new ArrayList<>();
  private int steps;

  void each(Consumer<World> action) {
    steps += here.size();
    if (steps > MAX_STEPS || here.size() > MAX_WORLDS) {
      throw new TooComplex();
    }
    here.forEach(action);
  }

  /** Removes the worlds that are here, which leaves this point unreachable. */
  List<World> take() {
    List<World> taken = here;
    here = new ArrayList<>();
    return taken;
  }

  List<World> copies() {
    return copiesOf(here);
  }

  static List<World> copiesOf(List<World> worlds) {
    return worlds.stream().map(World::copy).toList();
  }

  /** Lets more worlds reach this point. */
  void join(List<World> worlds) {
    Set<World> distinct = new LinkedHashSet<>(here);
    distinct.addAll(worlds);
    here = new ArrayList<>(distinct);
  }

  void send(Jump jump, List<World> worlds) {
    worlds.forEach(world -> jumping.add(new Jumping(jump, world)));
  }

  /** Returns a mark, after which jumps come from the code that is about to be run. */
  int mark() {
    return jumping.size();
  }

  /** Returns a live view of the jumps since a mark. */
  List<Jumping> since(int mark) {
    return jumping.subList(mark, jumping.size());
  }

  /** Lets those jumps since a mark that {@code arrives} accepts reach this point. */
  void land(int mark, Predicate<Jump> arrives) {
    join(
        since(mark).stream()
            .filter(each -> arrives.test(each.jump()))
            .map(Jumping::world)
            .toList());
    since(mark).removeIf(each -> arrives.test(each.jump()));
  }
}
