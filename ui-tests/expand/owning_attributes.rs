#[cuda_api]
impl Plan {
    #[unsafe(attribute(get = get, set = set))]
    pub const MODE: Attribute<Self, u32> = Key::MODE;

    #[unsafe(attribute(get = query(self, key, value, size, out)))]
    pub const SIZE: Attribute<Self, u64> = Key::SIZE;
}
