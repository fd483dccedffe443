"""How a system makes an entity a ground, which bodies then meet a few regions at a time.

In the "prepare" phase, give the entity a `GroundSource` whose `make(scale)` returns a `Ground`:

    world.add(entity, GroundSource("sdf", partial(FieldGround, field)))

- `scale` is the entity's scale in the world along its own three axes, negative where it is mirrored. The
  ground is the entity's shape at that scale, pivot included, in metres around the entity's origin.
  `make` runs whenever the body is read again, so it should be cheap. It may raise `InvalidValueError`,
  which is reported at the entity.
- It takes effect on a fixed body: under a `Collider` whose `collider_type` is the source's `kind`, or a
  fixed `RigidBody` with no collider. Material, layers and `center` are the collider's.
- After an edit, add a new `GroundSource`. The patches that `changes_since` touches are made again, and
  what lay on them wakes. Remove it when the entity has that shape no more.

Caching, sharing and dropping patches, ray casts, overlap queries and buried bodies then follow.
"""

from components.physics import GroundSource
from cubelet_core.physics.ground import Ground, Probe, Region

__all__ = ["Ground", "GroundSource", "Probe", "Region"]
