import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Allocates natively on several threads, under constant collections and thread dumps. */
public class Churn {
  static volatile Object garbage;

  static void work() {
    try {
      Support.usedInflater().end();
      Support.UNSAFE.freeMemory(Support.UNSAFE.allocateMemory(65536));
      long sum = 0;
      for (int i = 0; i < 20000; i++) sum = sum * 31 + i;
      garbage = new byte[20000 + (int) (sum & 1)];
    } catch (Exception e) {
      e.printStackTrace();
    }
  }

  static void forever(Runnable step) {
    Thread thread = new Thread(() -> {
      while (true) step.run();
    });
    thread.setDaemon(true);
    thread.start();
  }

  static void inspect() {
    System.gc();
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      if (thread.getName().contains("heldmem")) System.err.println("our thread is visible");
    }
    java.util.concurrent.locks.LockSupport.parkNanos(50_000_000);
  }

  /** With the argument "virtual", one worker uses virtual threads. */
  public static void main(String[] arguments) throws Exception {
    forever(Churn::work);
    forever(Churn::work);
    forever(Churn::inspect);
    if (arguments.length > 0) {
      ExecutorService pool = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
      forever(() -> java.util.concurrent.CompletableFuture.runAsync(() -> {
        Thread.yield();
        work();
      }, pool).join());
    }
    Support.ready();
  }
}
