package io.arc4j.examples.gobject;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.arc4j.examples.CFunction;
import io.arc4j.offheap.OffHeap;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.SymbolLookup;

/** The part of GLib's, GObject's and GIO's headers that the binding uses. */
@SuppressWarnings("restricted")
final class GLib {
  static final OffHeap SCRATCH = OffHeap.pooled(1 << 20);

  // It brings in the other two.
  private static final SymbolLookup LIBRARY =
      SymbolLookup.libraryLookup("libgio-2.0.so.0", Arena.global());

  static final CFunction OBJECT_REF_SINK =
      link("g_object_ref_sink", FunctionDescriptor.of(ADDRESS, ADDRESS));
  static final CFunction OBJECT_UNREF = link("g_object_unref", FunctionDescriptor.ofVoid(ADDRESS));
  static final CFunction OBJECT_IS_FLOATING =
      link("g_object_is_floating", FunctionDescriptor.of(JAVA_INT, ADDRESS));
  static final CFunction OBJECT_NEW_WITH_PROPERTIES =
      link(
          "g_object_new_with_properties",
          FunctionDescriptor.of(ADDRESS, JAVA_LONG, JAVA_INT, ADDRESS, ADDRESS));
  static final CFunction INITIALLY_UNOWNED_GET_TYPE =
      link("g_initially_unowned_get_type", FunctionDescriptor.of(JAVA_LONG));
  static final CFunction OBJECT_SET_DATA_FULL =
      link("g_object_set_data_full", FunctionDescriptor.ofVoid(ADDRESS, ADDRESS, ADDRESS, ADDRESS));
  static final CFunction SIGNAL_CONNECT_DATA =
      link(
          "g_signal_connect_data",
          FunctionDescriptor.of(JAVA_LONG, ADDRESS, ADDRESS, ADDRESS, ADDRESS, ADDRESS, JAVA_INT));
  static final CFunction SIGNAL_HANDLER_DISCONNECT =
      link("g_signal_handler_disconnect", FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG));
  static final CFunction SIMPLE_ACTION_NEW =
      link("g_simple_action_new", FunctionDescriptor.of(ADDRESS, ADDRESS, ADDRESS));
  static final CFunction ACTION_NAME_IS_VALID =
      link("g_action_name_is_valid", FunctionDescriptor.of(JAVA_INT, ADDRESS));
  static final CFunction ACTION_ACTIVATE =
      link("g_action_activate", FunctionDescriptor.ofVoid(ADDRESS, ADDRESS));
  static final CFunction SIMPLE_ACTION_GROUP_NEW =
      link("g_simple_action_group_new", FunctionDescriptor.of(ADDRESS));
  static final CFunction ACTION_MAP_ADD_ACTION =
      link("g_action_map_add_action", FunctionDescriptor.ofVoid(ADDRESS, ADDRESS));
  static final CFunction ACTION_MAP_LOOKUP_ACTION =
      link("g_action_map_lookup_action", FunctionDescriptor.of(ADDRESS, ADDRESS, ADDRESS));
  static final CFunction MAIN_CONTEXT_NEW =
      link("g_main_context_new", FunctionDescriptor.of(ADDRESS));
  static final CFunction MAIN_CONTEXT_UNREF =
      link("g_main_context_unref", FunctionDescriptor.ofVoid(ADDRESS));
  static final CFunction MAIN_CONTEXT_ITERATION =
      link("g_main_context_iteration", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT));
  static final CFunction MAIN_CONTEXT_WAKEUP =
      link("g_main_context_wakeup", FunctionDescriptor.ofVoid(ADDRESS));

  // void (*)(GSimpleAction *, GVariant *, gpointer)
  static final FunctionDescriptor ACTIVATE_HANDLER =
      FunctionDescriptor.ofVoid(ADDRESS, ADDRESS, ADDRESS);

  private GLib() {}

  private static CFunction link(String name, FunctionDescriptor descriptor) {
    return new CFunction(LIBRARY, name, descriptor);
  }
}
