<algo name="pair" coll="allreduce" ngpus="2" nchunksperloop="2" nchannels="1" proto="Simple">
  <gpu id="0">
    <tb id="0" send="1" recv="1" chan="0">
      <step s="0" type="s" cnt="1" depid="-1" deps="-1"/>
      <step s="1" type="rrcs" cnt="1" depid="-1" deps="-1"/>
      <step s="2" type="r" cnt="1" depid="-1" deps="-1"/>
    </tb>
    <tb id="1" send="-1" recv="-1" chan="0">
      <step s="0" type="cpy" cnt="1" depid="0" deps="2"/>
    </tb>
  </gpu>
  <gpu id="1">
    <tb id="0" send="0" recv="0" chan="0">
      <step s="0" type="s" cnt="1" depid="-1" deps="-1"/>
      <step s="1" type="rrcs" cnt="1" depid="-1" deps="-1"/>
      <step s="2" type="r" cnt="1" depid="-1" deps="-1"/>
    </tb>
  </gpu>
</algo>
