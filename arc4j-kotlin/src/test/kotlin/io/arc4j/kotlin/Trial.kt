package io.arc4j.kotlin

import io.arc4j.Strong
import kotlin.coroutines.CoroutineContext
import kotlinx.coroutines.CancellationException
import kotlinx.coroutines.CoroutineDispatcher
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Job
import kotlinx.coroutines.async
import org.assertj.core.api.Assertions.assertThat

/** Runs coroutines one step at a time on this thread, and cancels them at a chosen point. */
class Trial private constructor(private val cancelAt: Int) {
  private val steps = ArrayDeque<Runnable>()
  private val resources = mutableListOf<Resource>()
  private val job = Job()
  private var points = 0

  /** A second dispatcher, so that a switch to it suspends. */
  val elsewhere: CoroutineDispatcher = Stepper()

  inner class Resource : AutoCloseable {
    var closes = 0

    init {
      resources += this
      point()
    }

    fun touch() {
      assertThat(closes).describedAs("closes before a use").isZero()
      point()
    }

    override fun close() {
      closes++
    }
  }

  fun open(): Strong<Resource> = Strong.of(Resource())

  private inner class Stepper : CoroutineDispatcher() {
    override fun dispatch(context: CoroutineContext, block: Runnable) {
      steps += block
    }
  }

  private fun point() {
    if (points++ == cancelAt) job.cancel()
  }

  private fun run(program: suspend CoroutineScope.(Trial) -> Unit) {
    var failure: Throwable? = null
    val root = CoroutineScope(job + Stepper()).async { program(this@Trial) }
    root.invokeOnCompletion { failure = it }
    while (steps.isNotEmpty()) {
      point()
      steps.removeFirst().run()
    }
    assertThat(root.isCompleted).isTrue()
    failure?.let { if (it !is CancellationException || job.isActive) throw it }
  }

  companion object {
    /**
     * Runs a program once for each point at which it can be cancelled, and once to its end. The
     * points are before each resumption, and at each opening and use of a resource.
     *
     * @return the points at which some resource was not closed exactly once
     */
    fun faultyPoints(program: suspend CoroutineScope.(Trial) -> Unit): List<Int> {
      val whole = Trial(cancelAt = -1).apply { run(program) }
      assertThat(whole.resources).isNotEmpty().allMatch { it.closes == 1 }
      return (0..<whole.points).filter { point ->
        Trial(point).apply { run(program) }.resources.any { it.closes != 1 }
      }
    }
  }
}
