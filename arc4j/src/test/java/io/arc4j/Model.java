package io.arc4j;

import io.arc4j.RefCounts.State;
import java.util.ArrayList;
import java.util.List;

/** The contract as plain sequential code: integers, recursion and no bits. */
final class Model {
  enum Kind {
    STRONG,
    WEAK,
    UNOWNED,
    CONFINED
  }

  static final class Counted {
    String name;
    Counted parent;
    boolean hasDeinit;
    boolean hasFree;
    boolean failing;
    boolean promoted;
    int strong;
    int unowned;
    int weak;

    RefCounts counts() {
      State state;
      if (strong > 0) {
        state = State.LIVE;
      } else if (unowned > 0) {
        state = State.DEINITED;
      } else {
        state = weak > 0 ? State.FREED : State.DEAD;
      }
      return new RefCounts(state, strong, unowned, weak, promoted);
    }
  }

  static final class Handle {
    final Kind kind;
    final Counted object;

    /** The handles that hold one count between them. Only a confined handle has company. */
    final List<Handle> family;

    boolean open = true;

    Handle(Kind kind, Counted object, List<Handle> family) {
      this.kind = kind;
      this.object = object;
      this.family = family;
      family.add(this);
    }
  }

  final List<Counted> objects = new ArrayList<>();
  final List<String> events = new ArrayList<>();
  private final List<String> failures = new ArrayList<>();

  Handle newStrong(String name, boolean failing) {
    Counted object = create(name, /* hasDeinit= */ true, failing);
    object.hasFree = true;
    return open(Kind.STRONG, object);
  }

  Handle newConfined(String name, boolean failing) {
    return open(Kind.CONFINED, create(name, /* hasDeinit= */ true, failing));
  }

  Handle child(Counted parent, String name, boolean hasDeinit, boolean failing) {
    Counted child = create(name, hasDeinit, failing);
    child.parent = parent;
    parent.strong++;
    return open(Kind.STRONG, child);
  }

  Handle open(Kind kind, Counted object) {
    switch (kind) {
      case STRONG, CONFINED -> object.strong++;
      case UNOWNED -> object.unowned++;
      case WEAK -> {
        object.weak++;
        object.promoted = true;
      }
    }
    return new Handle(kind, object, new ArrayList<>());
  }

  Handle retain(Handle handle) {
    return handle.kind == Kind.CONFINED
        ? new Handle(Kind.CONFINED, handle.object, handle.family)
        : open(handle.kind, handle.object);
  }

  Handle move(Handle handle) {
    handle.open = false;
    return new Handle(handle.kind, handle.object, new ArrayList<>());
  }

  /** Returns the clean-up steps that failed, in order. */
  List<String> close(Handle handle) {
    failures.clear();
    boolean wasOpen = handle.open;
    handle.open = false;
    if (wasOpen && handle.family.stream().noneMatch(member -> member.open)) {
      switch (handle.kind) {
        case STRONG, CONFINED -> release(handle.object);
        case WEAK -> handle.object.weak--;
        case UNOWNED -> {
          handle.object.unowned--;
          maybeFree(handle.object);
        }
      }
    }
    return List.copyOf(failures);
  }

  private Counted create(String name, boolean hasDeinit, boolean failing) {
    var object = new Counted();
    object.name = name;
    object.hasDeinit = hasDeinit;
    object.failing = failing;
    objects.add(object);
    return object;
  }

  private void release(Counted object) {
    object.strong--;
    if (object.strong == 0) {
      if (object.hasDeinit) {
        run("deinit ", object);
      }
      maybeFree(object);
      if (object.parent != null) {
        release(object.parent);
      }
    }
  }

  private void maybeFree(Counted object) {
    if (object.strong == 0 && object.unowned == 0 && object.hasFree) {
      run("free ", object);
    }
  }

  private void run(String phase, Counted object) {
    events.add(phase + object.name);
    if (object.failing) {
      failures.add(phase + object.name);
    }
  }
}
