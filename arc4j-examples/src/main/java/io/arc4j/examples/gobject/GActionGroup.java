package io.arc4j.examples.gobject;

import static io.arc4j.examples.gobject.GLib.ACTION_MAP_ADD_ACTION;
import static io.arc4j.examples.gobject.GLib.ACTION_MAP_LOOKUP_ACTION;
import static io.arc4j.examples.gobject.GLib.SCRATCH;
import static io.arc4j.examples.gobject.GLib.SIMPLE_ACTION_GROUP_NEW;

import io.arc4j.Strong;
import io.arc4j.offheap.Pointer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Actions by name. The group has references of its own, and only lends them. */
public final class GActionGroup extends GObject {
  public GActionGroup() {
    super(References.take("GSimpleActionGroup", SIMPLE_ACTION_GROUP_NEW.callForAddress()));
  }

  // These are synchronized because the group's table has no lock, and a borrowed reference is good
  // only until its name is given to another action.

  public synchronized void add(GAction action) {
    Pointer.run(
        pointer,
        group -> Pointer.run(action.pointer, added -> ACTION_MAP_ADD_ACTION.call(group, added)));
  }

  /** Returns a new owner of the action, or null if there is none. */
  public synchronized @Nullable GAction lookUp(String name) {
    try (Arena scratch = SCRATCH.openArena()) {
      MemorySegment text = scratch.allocateFrom(name);
      Strong<Pointer> found =
          Pointer.<@Nullable Strong<Pointer>, RuntimeException>use(
              pointer,
              group -> {
                MemorySegment action = ACTION_MAP_LOOKUP_ACTION.callForAddress(group, text);
                return action.address() == 0 ? null : References.share(GAction.TYPE, action);
              });
      return found == null ? null : new GAction(found);
    }
  }
}
