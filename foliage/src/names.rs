//! Guesses from names what an object is, for levels that mark nothing.

/// What the words of one name suggest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hints(u64);

impl Hints {
    /// A tree, bush, flower and so on.
    pub const PLANT: Self = Self(1);
    /// Grass, which may be a tuft or a lawn.
    pub const GRASS: Self = Self(1 << 1);
    /// A rock, which may be scattered or built with.
    pub const ROCK: Self = Self(1 << 2);
    /// Ground or architecture, whatever else the name says.
    pub const VETO: Self = Self(1 << 3);
    /// A collision shape that is not drawn.
    pub const COLLIDER: Self = Self(1 << 4);
    /// Water.
    pub const WATER: Self = Self(1 << 5);
    /// The leafy part of a plant.
    pub const CROWN: Self = Self(1 << 6);
    /// What a plant's material would be called. One called grass is usually ground.
    pub const PLANT_MATERIAL: Self = Self(1 << 7);
    /// Several plants, as in `Trees` or `Vegetation`.
    pub const MANY: Self = Self(1 << 8);
    /// The woody part of a plant.
    pub const TRUNK: Self = Self(1 << 9);
    /// A plant that others grow on.
    pub const STUMP: Self = Self(1 << 10);
    /// The sky or a cloud, which is no ground.
    pub const SKY: Self = Self(1 << 11);
    /// Any kind of foliage.
    pub const FOLIAGE: Self = Self::PLANT.and(Self::GRASS).and(Self::ROCK);

    /// From this bit up, there is one for each word that names a whole plant.
    const FIRST_SPECIES: usize = 16;

    /// Whether the two name whole plants of different kinds, as `Pine` and `Bush` do.
    pub fn are_different_plants(self, other: Self) -> bool {
        let [ours, theirs] = [self, other].map(|hints| hints.0 >> Self::FIRST_SPECIES);
        ours != 0
            && theirs != 0
            && ours & theirs == 0
            && !self.and(other).any(Self::CROWN.and(Self::TRUNK))
    }

    /// The hints of both.
    #[must_use]
    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// These hints but for `others`.
    #[must_use]
    pub const fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    /// Whether it has any of the `wanted` hints.
    pub const fn any(self, wanted: Self) -> bool {
        self.0 & wanted.0 != 0
    }

    /// Reads a name as whole words, split at separators, digits and changes of case.
    pub fn of(name: &str) -> Self {
        words(name).fold(Self::default(), |hints, word| hints.and(Self::of_word(word)))
    }

    fn of_word(word: &str) -> Self {
        let mut lower = [0; 12];
        let Some(lower) = lower.get_mut(..word.len()) else { return Self::default() };
        lower.copy_from_slice(word.as_bytes());
        lower.make_ascii_lowercase();
        let singulars = [lower.strip_suffix(b"s"), lower.strip_suffix(b"es")].into_iter().flatten();
        let plural =
            |hints: Self| if hints.any(Self::FOLIAGE) { hints.and(Self::MANY) } else { hints };
        meaning(lower)
            .or_else(|| singulars.filter_map(meaning).next().map(plural))
            .unwrap_or_default()
    }
}

const SPECIES: [&str; 40] = [
    "tree",
    "bush",
    "plant",
    "flower",
    "pine",
    "palm",
    "fern",
    "shrub",
    "mushroom",
    "cactus",
    "reed",
    "hedge",
    "birch",
    "spruce",
    "fir",
    "willow",
    "oak",
    "maple",
    "aspen",
    "poplar",
    "cedar",
    "acacia",
    "bamboo",
    "conifer",
    "sapling",
    "weed",
    "toadstool",
    "sunflower",
    "pinetree",
    "palmtree",
    "arbol",
    "arbre",
    "arvore",
    "albero",
    "baum",
    "derevo",
    "drzewo",
    "arbusto",
    "buisson",
    "stump",
];

fn meaning(word: &[u8]) -> Option<Hints> {
    let hints = match word {
        b"tree" => Hints::PLANT.and(Hints::PLANT_MATERIAL),
        b"stump" => Hints::PLANT.and(Hints::STUMP),
        b"foliage" => Hints::PLANT.and(Hints::PLANT_MATERIAL).and(Hints::MANY),
        b"vegetation" | b"cacti" => Hints::PLANT.and(Hints::MANY),
        b"trunk" => Hints::PLANT.and(Hints::TRUNK),
        b"leaf" | b"leaves" | b"needles" => Hints::CROWN.and(Hints::PLANT_MATERIAL),
        b"crown" | b"canopy" | b"branch" | b"frond" | b"top" => Hints::CROWN,
        b"bark" => Hints::PLANT_MATERIAL,
        b"grass" => Hints::GRASS,
        b"rock" | b"stone" | b"boulder" | b"pebble" => Hints::ROCK,
        b"ground" | b"terrain" | b"floor" | b"landscape" | b"land" | b"island" | b"block"
        | b"tile" | b"wall" | b"path" | b"window" | b"platform" | b"road" | b"cliff" | b"arch"
        | b"stair" | b"house" | b"castle" | b"bridge" | b"roof" | b"door" | b"fence"
        | b"pillar" | b"tower" | b"pot" | b"planter" | b"lawn" | b"hill" | b"mountain"
        | b"cave" | b"ceiling" | b"slab" | b"bed" | b"bank" | b"shore" | b"table" | b"chair"
        | b"bench" | b"plank" | b"beam" | b"shelf" | b"barrel" | b"car" => Hints::VETO,
        b"collider" | b"collision" | b"colonly" | b"convcolonly" | b"ucx" | b"ubx" | b"ucp"
        | b"usp" | b"navmesh" => Hints::COLLIDER.and(Hints::VETO),
        b"water" | b"sea" | b"ocean" | b"lake" | b"river" | b"pond" => Hints::WATER,
        b"sky" | b"skybox" | b"skydome" | b"cloud" | b"atmosphere" | b"fog" => Hints::SKY,
        _ => Hints::default(),
    };
    let species = SPECIES.iter().position(|name| name.as_bytes() == word);
    let hints = species
        .map_or(hints, |bit| hints.and(Hints::PLANT).and(Hints(1 << (Hints::FIRST_SPECIES + bit))));
    (hints != Hints::default()).then_some(hints)
}

/// `SM_PineTree02` has the words `SM`, `Pine` and `Tree`.
fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|letter: char| !letter.is_alphabetic()).flat_map(|mut run| {
        core::iter::from_fn(move || {
            let bytes = run.as_bytes();
            let starts_word = |&at: &usize| {
                let next_is_lower = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
                bytes[at].is_ascii_uppercase()
                    && (!bytes[at - 1].is_ascii_uppercase() || next_is_lower)
            };
            let word;
            (word, run) = run.split_at((1..bytes.len()).find(starts_word).unwrap_or(bytes.len()));
            (!word.is_empty()).then_some(word)
        })
    })
}

/// The name without the numbers that editors add to copies: `Pine.012` and `Pine (3)` are `Pine`.
pub fn stem(name: &str) -> &str {
    let stem =
        name.trim_end_matches(|letter: char| letter.is_ascii_digit() || " ._-()#".contains(letter));
    if stem.is_empty() { name } else { stem }
}

/// The names round a mesh object.
#[derive(Clone, Copy, Debug, Default)]
pub struct Names {
    /// Of the object.
    pub own: Hints,
    /// Of its parent, looking through any parent that wraps nothing else and says nothing.
    pub parent: Hints,
    /// Of its mesh.
    pub mesh: Hints,
    /// Of all its materials.
    pub materials: Hints,
}

impl Names {
    /// The hints of the name that makes the object foliage, if one does.
    pub fn foliage(&self) -> Option<Hints> {
        let is_own_plant = self.own.any(Hints::PLANT) && !self.own.any(Hints::VETO);
        let vetoes =
            if is_own_plant { Hints::default() } else { self.own.and(self.mesh).and(self.parent) };
        if vetoes.any(Hints::VETO) {
            return None;
        }
        let named =
            [self.own, self.mesh, self.parent].into_iter().find(|hints| hints.any(Hints::FOLIAGE));
        let is_water = self.own.any(Hints::WATER) && !self.own.any(Hints::FOLIAGE);
        named
            .or(self.materials.any(Hints::PLANT_MATERIAL).then_some(Hints::PLANT))
            .filter(|_| !is_water)
    }

    /// Whether the object is a rock, given that it is foliage.
    pub fn is_rock(&self) -> bool {
        let named =
            [self.own, self.mesh, self.parent].into_iter().find(|hints| hints.any(Hints::FOLIAGE));
        named.is_some_and(|hints| {
            hints.any(Hints::ROCK) && !hints.any(Hints::PLANT.and(Hints::GRASS))
        })
    }

    /// Whether the object is sky. `SkyIsland` is not.
    pub fn is_sky(&self) -> bool {
        let hints = self.own.and(self.mesh).and(self.materials);
        hints.any(Hints::SKY) && !hints.any(Hints::VETO.and(Hints::FOLIAGE))
    }

    /// Whether the object is the leafy part of a plant and nothing more.
    pub fn is_crown(&self) -> bool {
        self.own.and(self.mesh).any(Hints::CROWN) || self.materials.any(Hints::CROWN)
    }
}
