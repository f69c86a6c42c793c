package shop;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;

/** One method forgets release(). The other, which is sound, is the one that needs new chunks. */
public class Relay {
  static void forward() {
    PooledByteBufAllocator.DEFAULT.directBuffer(1 << 20).release();
  }

  static void peek() {
    ByteBuf header = PooledByteBufAllocator.DEFAULT.directBuffer(256 << 10);
    header.writeZero(header.capacity());
  }

  public static void main(String[] arguments) throws Exception {
    for (int tick = 0; tick < 500; tick++, Thread.sleep(10)) {
      forward();
      peek();
    }
    System.out.println("ready");
    System.in.read();
  }
}
